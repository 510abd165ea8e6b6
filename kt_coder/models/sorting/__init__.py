"""Block sorting: bytes in the order of what follows them, coded as runs."""
