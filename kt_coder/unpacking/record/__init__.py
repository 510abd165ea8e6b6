"""The record that rebuilds a stream from its contents: where it differs from a guess."""
