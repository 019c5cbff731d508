"""The estimator, its training and its stored files."""
