"""Reversible rewrites of a block, of the same length, that leave it easier to predict."""
