"""Arguments, pipes, signals, messages and tables."""
