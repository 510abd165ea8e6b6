"""Models that weigh nested KT estimators: by context in `tree`, by time in `piecewise`."""
