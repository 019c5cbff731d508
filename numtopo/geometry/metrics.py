"""What a distance kernel computes from the differences of two rows."""

EUCLIDEAN, SQUARED_EUCLIDEAN, MANHATTAN = range(3)

# The Euclidean distance in float64, with each sum whose squares overflow or vanish taken again in another unit.
# Only the CPU's kernels have it.
RESCALED_EUCLIDEAN = 3

# Every back end sums an entry's terms in order, in runs of this many, and then adds up the runs.
RUN = 128
