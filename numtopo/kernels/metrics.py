"""What a distance kernel computes from the differences of two rows."""

EUCLIDEAN, SQUARED_EUCLIDEAN, MANHATTAN = range(3)
