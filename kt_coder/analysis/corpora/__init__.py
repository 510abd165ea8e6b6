"""Data to measure on: public corpora and seeded sources."""
