// RUN: %pass(tensormorph-fuse-transpose{report=%t.json}) %s > %t.mlir
// RUN: cat %t.mlir | %check-ops
// RUN: %decisions %t.json | FileCheck %s --check-prefix=LOG
// RUN: FileCheck %s --check-prefix=VALUE < %t.mlir
// RUN: %pass(tensormorph-fuse-transpose{fp-mode=strict report=%t.json}) %s -o /dev/null
// RUN: %decisions %t.json | FileCheck %s --check-prefix=STRICT

// CHECK-LABEL: @swaps_every_pair(
// CHECK: tosa.conv2d %arg0{{.*}}dilation = array<i64: 1, 2>, pad = array<i64: 2, 0, 1, 0>, stride = array<i64: 2, 1>
// CHECK: tosa.clamp
// VALUE-LABEL: @swaps_every_pair(
// VALUE{LITERAL}: dense<[[[[1.000000e+00], [4.000000e+00]], [[2.000000e+00], [5.000000e+00]], [[3.000000e+00], [6.000000e+00]]]]> : tensor<1x3x2x1xf32>
// LOG: @swaps_every_pair: bake-transpose applied
// STRICT: @swaps_every_pair: bake-transpose refused: not bit-exact
func.func @swaps_every_pair(%arg0: tensor<1x5x4x1xf32>) -> tensor<1x3x3x1xf32> {
  %0 = tosa.transpose %arg0 {perms = array<i32: 0, 2, 1, 3>} : (tensor<1x5x4x1xf32>) -> tensor<1x4x5x1xf32>
  %1 = "tosa.const"() <{values = dense<[[[[1.0], [2.0], [3.0]], [[4.0], [5.0], [6.0]]]]> : tensor<1x2x3x1xf32>}> : () -> tensor<1x2x3x1xf32>
  %2 = "tosa.const"() <{values = dense<-1.125> : tensor<1xf32>}> : () -> tensor<1xf32>
  %3 = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %4 = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %5 = tosa.conv2d %0, %1, %2, %3, %4 {acc_type = f32, dilation = array<i64: 2, 1>, pad = array<i64: 1, 0, 2, 0>, stride = array<i64: 1, 2>} : (tensor<1x4x5x1xf32>, tensor<1x2x3x1xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x3x3x1xf32>
  %6 = tosa.clamp %5 {max_val = 6.0 : f32, min_val = 0.0 : f32} : (tensor<1x3x3x1xf32>) -> tensor<1x3x3x1xf32>
  %7 = tosa.transpose %6 {perms = array<i32: 0, 2, 1, 3>} : (tensor<1x3x3x1xf32>) -> tensor<1x3x3x1xf32>
  return %7 : tensor<1x3x3x1xf32>
}

// CHECK-LABEL: @depthwise_then_pool(
// CHECK: tosa.depthwise_conv2d %arg0
// CHECK: tosa.max_pool2d{{.*}}kernel = array<i64: 2, 1>
// LOG: @depthwise_then_pool: bake-transpose applied
func.func @depthwise_then_pool(%arg0: tensor<1x3x4x2xf32>) -> tensor<1x2x3x4xf32> {
  %0 = tosa.transpose %arg0 {perms = array<i32: 0, 2, 1, 3>} : (tensor<1x3x4x2xf32>) -> tensor<1x4x3x2xf32>
  %1 = "tosa.const"() <{values = dense<[[[[-1.125, 0.125], [1.375, -0.125]]], [[[1.125, -0.375], [0.875, -0.625]]]]> : tensor<2x1x2x2xf32>}> : () -> tensor<2x1x2x2xf32>
  %2 = "tosa.const"() <{values = dense<[-1.125, 0.125, 1.375, -0.125]> : tensor<4xf32>}> : () -> tensor<4xf32>
  %3 = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %4 = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %5 = tosa.depthwise_conv2d %0, %1, %2, %3, %4 {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x4x3x2xf32>, tensor<2x1x2x2xf32>, tensor<4xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x3x3x4xf32>
  %6 = tosa.max_pool2d %5 {kernel = array<i64: 1, 2>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x3x3x4xf32>) -> tensor<1x3x2x4xf32>
  %7 = tosa.transpose %6 {perms = array<i32: 0, 2, 1, 3>} : (tensor<1x3x2x4xf32>) -> tensor<1x2x3x4xf32>
  return %7 : tensor<1x2x3x4xf32>
}

// CHECK-LABEL: @int8_transpose_conv(
// CHECK: tosa.transpose_conv2d %arg0{{.*}}out_pad = array<i64: 0, 0, 1, 0>
// LOG: @int8_transpose_conv: bake-transpose applied
// STRICT: @int8_transpose_conv: bake-transpose applied
func.func @int8_transpose_conv(%arg0: tensor<1x3x4x2xi8>) -> tensor<1x5x9x2xi32> {
  %0 = tosa.transpose %arg0 {perms = array<i32: 0, 2, 1, 3>} : (tensor<1x3x4x2xi8>) -> tensor<1x4x3x2xi8>
  %1 = "tosa.const"() <{values = dense<[[[[-5, 0], [5, -1], [4, -2]], [[3, -3], [2, -4], [1, -5]]], [[[0, 5], [-1, 4], [-2, 3]], [[-3, 2], [-4, 1], [-5, 0]]]]> : tensor<2x2x3x2xi8>}> : () -> tensor<2x2x3x2xi8>
  %2 = "tosa.const"() <{values = dense<[-5, 0]> : tensor<2xi32>}> : () -> tensor<2xi32>
  %3 = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %4 = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %5 = tosa.transpose_conv2d %0, %1, %2, %3, %4 {acc_type = i32, out_pad = array<i64: 1, 0, 0, 0>, stride = array<i64: 2, 1>} : (tensor<1x4x3x2xi8>, tensor<2x2x3x2xi8>, tensor<2xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x9x5x2xi32>
  %6 = tosa.transpose %5 {perms = array<i32: 0, 2, 1, 3>} : (tensor<1x9x5x2xi32>) -> tensor<1x5x9x2xi32>
  return %6 : tensor<1x5x9x2xi32>
}

// CHECK-LABEL: @conv3d_rotation(
// CHECK: tosa.conv3d %arg0
// LOG: @conv3d_rotation: bake-transpose applied
func.func @conv3d_rotation(%arg0: tensor<1x2x3x4x1xf32>) -> tensor<1x2x2x2x2xf32> {
  %0 = tosa.transpose %arg0 {perms = array<i32: 0, 2, 3, 1, 4>} : (tensor<1x2x3x4x1xf32>) -> tensor<1x3x4x2x1xf32>
  %1 = "tosa.const"() <{values = dense<[[[[[-1.125]], [[0.125]], [[1.375]]], [[[-0.125]], [[1.125]], [[-0.375]]]], [[[[0.875]], [[-0.625]], [[0.625]]], [[[-0.875]], [[0.375]], [[-1.125]]]]]> : tensor<2x2x3x1x1xf32>}> : () -> tensor<2x2x3x1x1xf32>
  %2 = "tosa.const"() <{values = dense<[-1.125, 0.125]> : tensor<2xf32>}> : () -> tensor<2xf32>
  %3 = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %4 = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %5 = tosa.conv3d %0, %1, %2, %3, %4 {acc_type = f32, dilation = array<i64: 1, 1, 1>, pad = array<i64: 0, 0, 0, 0, 0, 0>, stride = array<i64: 1, 1, 1>} : (tensor<1x3x4x2x1xf32>, tensor<2x2x3x1x1xf32>, tensor<2xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x2x2x2x2xf32>
  %6 = tosa.transpose %5 {perms = array<i32: 0, 3, 1, 2, 4>} : (tensor<1x2x2x2x2xf32>) -> tensor<1x2x2x2x2xf32>
  return %6 : tensor<1x2x2x2x2xf32>
}

// CHECK-LABEL: @output_does_not_cancel(
// CHECK: tosa.transpose
// CHECK: tosa.conv2d
// LOG: @output_does_not_cancel: bake-transpose refused: the transpose that baking would leave
func.func @output_does_not_cancel(%arg0: tensor<1x3x4x2xf32>) -> tensor<1x3x2x1xf32> {
  %0 = tosa.transpose %arg0 {perms = array<i32: 0, 2, 1, 3>} : (tensor<1x3x4x2xf32>) -> tensor<1x4x3x2xf32>
  %1 = "tosa.const"() <{values = dense<[[[[-1.125, 0.125], [1.375, -0.125]], [[1.125, -0.375], [0.875, -0.625]]]]> : tensor<1x2x2x2xf32>}> : () -> tensor<1x2x2x2xf32>
  %2 = "tosa.const"() <{values = dense<-1.125> : tensor<1xf32>}> : () -> tensor<1xf32>
  %3 = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %4 = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %5 = tosa.conv2d %0, %1, %2, %3, %4 {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x4x3x2xf32>, tensor<1x2x2x2xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x3x2x1xf32>
  return %5 : tensor<1x3x2x1xf32>
}
