"""The ways in which users give probabilities to `Encoder` and `Decoder`."""
