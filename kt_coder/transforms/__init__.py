"""Reversible rewritings that make data easier to predict."""
