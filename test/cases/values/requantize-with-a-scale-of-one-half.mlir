// Every odd input gives a half, which a cast rounds to even and a rescale upwards.
func.func @halves(%x: tensor<64xi8>) -> tensor<64xi8> {
  %shift = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %scale = "tosa.const"() <{values = dense<0.5> : tensor<1xf32>}> : () -> tensor<1xf32>
  %offset = "tosa.const"() <{values = dense<3.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %0 = tosa.cast %x : (tensor<64xi8>) -> tensor<64xf32>
  %1 = tosa.mul %0, %scale, %shift : (tensor<64xf32>, tensor<1xf32>, tensor<1xi8>) -> tensor<64xf32>
  %2 = tosa.add %1, %offset : (tensor<64xf32>, tensor<1xf32>) -> tensor<64xf32>
  %y = tosa.cast %2 : (tensor<64xf32>) -> tensor<64xi8>
  return %y : tensor<64xi8>
}
func.func @no_halves(%x: tensor<64xi8>) -> tensor<64xi8> {
  %shift = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %scale = "tosa.const"() <{values = dense<0.7312345> : tensor<1xf32>}> : () -> tensor<1xf32>
  %offset = "tosa.const"() <{values = dense<3.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %0 = tosa.cast %x : (tensor<64xi8>) -> tensor<64xf32>
  %1 = tosa.mul %0, %scale, %shift : (tensor<64xf32>, tensor<1xf32>, tensor<1xi8>) -> tensor<64xf32>
  %2 = tosa.add %1, %offset : (tensor<64xf32>, tensor<1xf32>) -> tensor<64xf32>
  %y = tosa.cast %2 : (tensor<64xf32>) -> tensor<64xi8>
  return %y : tensor<64xi8>
}
