"""The `ktc` and `ktzip` commands: they parse, call the library and print."""
