"""Times TensorMorph against other ways to run the same network."""
