"""Deflate itself (RFC 1951): from bits to pieces, and back."""
