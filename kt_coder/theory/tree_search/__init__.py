"""The weighted and the most probable context tree, from counts."""
