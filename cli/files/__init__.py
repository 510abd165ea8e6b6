"""The commands that compress, restore, check and list files."""
