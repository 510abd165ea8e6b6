"""Find the arrays of numbers in a block, and choose how to code each."""
