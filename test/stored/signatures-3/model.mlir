module {
  func.func @main(%arg0: tensor<1x4x4x2xf32>) -> tensor<1x4x4x2xf32> {
    %0 = tosa.const_shape  {values = dense<[0, 0, 1, 1, 1, 1, 0, 0]> : tensor<8xindex>} : () -> !tosa.shape<8>
    %1 = "tosa.const"() <{values = dense<0.000000e+00> : tensor<1xf32>}> : () -> tensor<1xf32>
    %2 = tosa.pad %arg0, %0, %1 : (tensor<1x4x4x2xf32>, !tosa.shape<8>, tensor<1xf32>) -> tensor<1x6x6x2xf32>
    %3 = "tosa.const"() <{values = dense<[[[[2.000000e+00, 1.000000e+00], [0.000000e+00, -2.000000e+00], [-1.000000e+00, -3.000000e+00]], [[-3.000000e+00, -3.000000e+00], [-2.000000e+00, 2.000000e+00], [1.000000e+00, 3.000000e+00]], [[0.000000e+00, 1.000000e+00], [3.000000e+00, 2.000000e+00], [1.000000e+00, 0.000000e+00]]], [[[0.000000e+00, 3.000000e+00], [-2.000000e+00, 2.000000e+00], [1.000000e+00, -3.000000e+00]], [[-1.000000e+00, 3.000000e+00], [0.000000e+00, -3.000000e+00], [2.000000e+00, 2.000000e+00]], [[2.000000e+00, -2.000000e+00], [-3.000000e+00, 3.000000e+00], [-3.000000e+00, 0.000000e+00]]]]> : tensor<2x3x3x2xf32>}> : () -> tensor<2x3x3x2xf32>
    %4 = "tosa.const"() <{values = dense<[1.000000e+00, -1.000000e+00]> : tensor<2xf32>}> : () -> tensor<2xf32>
    %5 = "tosa.const"() <{values = dense<0.000000e+00> : tensor<1xf32>}> : () -> tensor<1xf32>
    %6 = "tosa.const"() <{values = dense<0.000000e+00> : tensor<1xf32>}> : () -> tensor<1xf32>
    %7 = tosa.conv2d %2, %3, %4, %5, %6 {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x6x6x2xf32>, tensor<2x3x3x2xf32>, tensor<2xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x4x4x2xf32>
    %8 = "tosa.const"() <{values = dense<[[[[5.000000e-01, 2.000000e+00]]]]> : tensor<1x1x1x2xf32>}> : () -> tensor<1x1x1x2xf32>
    %9 = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
    %10 = tosa.mul %7, %8, %9 : (tensor<1x4x4x2xf32>, tensor<1x1x1x2xf32>, tensor<1xi8>) -> tensor<1x4x4x2xf32>
    %11 = tosa.clamp %10 {max_val = 6.000000e+00 : f32, min_val = 0.000000e+00 : f32} : (tensor<1x4x4x2xf32>) -> tensor<1x4x4x2xf32>
    return %11 : tensor<1x4x4x2xf32>
  }
  func.func @abs(%arg0: tensor<3xi32>, %arg1: tensor<3xi8>) -> (tensor<3xi32>, tensor<3xf32>) {
    %0 = tosa.abs %arg0 : (tensor<3xi32>) -> tensor<3xi32>
    %1 = tosa.cast %arg1 : (tensor<3xi8>) -> tensor<3xi32>
    %2 = tosa.add %0, %1 : (tensor<3xi32>, tensor<3xi32>) -> tensor<3xi32>
    %3 = tosa.cast %arg1 : (tensor<3xi8>) -> tensor<3xf32>
    return %2, %3 : tensor<3xi32>, tensor<3xf32>
  }
}

