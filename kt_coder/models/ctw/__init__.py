"""Context-tree weighting over bytes."""
