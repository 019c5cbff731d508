"""Distance matrices in files: squares, triangles and runs of numbers."""
