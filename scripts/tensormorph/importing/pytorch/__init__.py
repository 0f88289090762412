"""PyTorch: an exported program, after PyTorch's own decompositions. Needs torch."""
