"""The encoder's choices. No decoder runs this, so all of it is free to change."""
