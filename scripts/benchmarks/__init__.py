"""One module for each group of benchmarks. Its `run` yields the rows of the table."""
