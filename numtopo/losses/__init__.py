"""The terms that compare a batch's codes with its data."""
