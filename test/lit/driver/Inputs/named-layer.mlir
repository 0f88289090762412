func.func @main(%x: tensor<4xf32>) -> tensor<4xf32> {
  %0 = tosa.identity %x : (tensor<4xf32>) -> tensor<4xf32> loc("stem.\"0\""(callsite("a.py":1:0 at "b.py":2:0)))
  return %0 : tensor<4xf32>
}
