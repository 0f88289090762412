// A PyTorch block with a dynamic batch: pad, convolution, scale, offset and ReLU6.
func.func @block(%arg0: tensor<?x2x3x4xf32>) -> tensor<?x2x4x5xf32> {
  %0 = tosa.const_shape {values = dense<[0, 0, 0, 0, 1, 0, 0, 1]> : tensor<8xindex>} : () -> !tosa.shape<8>
  %1 = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %2 = tosa.pad %arg0, %0, %1 : (tensor<?x2x3x4xf32>, !tosa.shape<8>, tensor<1xf32>) -> tensor<?x2x4x5xf32>
  %3 = tosa.transpose %2 {perms = array<i32: 0, 2, 3, 1>} : (tensor<?x2x4x5xf32>) -> tensor<?x4x5x2xf32>
  %4 = "tosa.const"() <{values = dense<[[[[-1.125, 0.125]]], [[[1.375, -0.125]]]]> : tensor<2x1x1x2xf32>}> : () -> tensor<2x1x1x2xf32>
  %5 = "tosa.const"() <{values = dense<[-1.125, 0.125]> : tensor<2xf32>}> : () -> tensor<2xf32>
  %6 = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %7 = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %8 = tosa.conv2d %3, %4, %5, %6, %7 {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<?x4x5x2xf32>, tensor<2x1x1x2xf32>, tensor<2xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<?x4x5x2xf32>
  %9 = tosa.transpose %8 {perms = array<i32: 0, 3, 1, 2>} : (tensor<?x4x5x2xf32>) -> tensor<?x2x4x5xf32>
  %10 = "tosa.const"() <{values = dense<[[[[-1.125]], [[0.125]]]]> : tensor<1x2x1x1xf32>}> : () -> tensor<1x2x1x1xf32>
  %11 = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %12 = tosa.mul %9, %10, %11 : (tensor<?x2x4x5xf32>, tensor<1x2x1x1xf32>, tensor<1xi8>) -> tensor<?x2x4x5xf32>
  %13 = "tosa.const"() <{values = dense<[[[[-1.125]], [[0.125]]]]> : tensor<1x2x1x1xf32>}> : () -> tensor<1x2x1x1xf32>
  %14 = tosa.add %12, %13 : (tensor<?x2x4x5xf32>, tensor<1x2x1x1xf32>) -> tensor<?x2x4x5xf32>
  %15 = tosa.clamp %14 {max_val = 6.0 : f32, min_val = 0.0 : f32} : (tensor<?x2x4x5xf32>) -> tensor<?x2x4x5xf32>
  return %15 : tensor<?x2x4x5xf32>
}
