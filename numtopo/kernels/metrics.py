"""What a distance kernel computes from the differences of two rows."""

EUCLIDEAN, SQUARED_EUCLIDEAN, MANHATTAN = range(3)

# Every back end sums an entry's terms in order, in runs of this many, and then adds up the runs.
RUN = 128
