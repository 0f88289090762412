"""ONNX, from opset 11 on as it is, and older ones through the version converter. Needs onnx."""
