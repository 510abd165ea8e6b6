"""Looks inside the deflate streams of a block, and rebuilds them bit for bit."""
