"""Code real data, and hold each model against its proven bound."""
