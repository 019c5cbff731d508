"""The one table of loss terms. It imports no term, so that the command's ``--help`` answers at once."""

TOPOLOGICAL_TERMS = ("signature", "rtd-lite")
LOSS_DIMENSIONS = (0, 1)
