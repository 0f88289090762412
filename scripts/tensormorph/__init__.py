"""TensorMorph turns TOSA graphs into hardware-efficient kernels."""

__version__ = "0.1.0"
