"""Losses, bounds, exponential weights and the Stubborn rule, apart from any coder."""
