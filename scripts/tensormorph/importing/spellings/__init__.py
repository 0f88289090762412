"""Each operation in TOSA, once, for all three readers.

A spelling starts from the operation's definition, not from the nearest TOSA op. Where TOSA has no
exact form, it uses an op of `arith`, `math`, `tensor` or `scf`. Spatial data is channels-last.
"""
