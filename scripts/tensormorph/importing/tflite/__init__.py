"""TFLite, with the arithmetic of LiteRT's reference kernels. Needs ai-edge-litert."""
