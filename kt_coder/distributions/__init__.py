"""The ways in which users give probabilities to `Encoder` and `Decoder`."""

lazy from kt_coder.distributions.logits import Logits
lazy from kt_coder.distributions.mixture import Mixture
lazy from kt_coder.distributions.rounded import Gaussian, Laplace, Logistic
lazy from kt_coder.distributions.tables import Tables

__all__ = ["Gaussian", "Laplace", "Logistic", "Logits", "Mixture", "Tables"]
