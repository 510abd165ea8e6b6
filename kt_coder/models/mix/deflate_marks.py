"""The bytes that announce a deflate stream. A short block without them imports no `unpacking`."""

# Of zip, gzip, PNG and PDF. A PDF's streams follow the word "stream" and a line's end.
MARKS = b"PK\3\4", b"\x1f\x8b\x08", b"IHDR", b"eam\n", b"eam\r"
