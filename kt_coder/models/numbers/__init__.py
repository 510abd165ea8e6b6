"""The model for numbers: arrays, pixels and sound."""
