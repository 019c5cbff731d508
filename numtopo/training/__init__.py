"""The training loop and the estimator around it."""
