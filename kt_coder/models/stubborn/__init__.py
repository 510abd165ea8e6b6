"""Coding with the one machine that the Stubborn rule holds, over the two built-in classes."""
