"""Codecs that other libraries find through entry points, under the name "ktc"."""
