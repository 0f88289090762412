"""What the numerical tests share: a reference interpreter, graph generators and comparisons."""
