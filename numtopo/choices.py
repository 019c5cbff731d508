"""The values of some arguments that both the library and the command's parser check. This imports nothing."""

DEVICES = ("cpu", "cuda")
LAYOUTS = ("in-out", "out-in")  # Of a weight matrix's axes.
RIPS_DIMENSIONS = (0, 1, 2)
