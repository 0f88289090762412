"""TensorMorph turns TOSA graphs into hardware-efficient kernels."""
