"""The range coder, and its public faces for users with their own probabilities."""
