"""The commands that measure and identify."""
