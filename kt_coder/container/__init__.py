"""The .ktc format: independent, checksummed blocks, and the streams and files made of them."""
