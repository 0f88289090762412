// RUN: %pass(tensormorph-fuse-linear{report=%t.json}) %s > %t.mlir
// RUN: cat %t.mlir | %check-ops
// RUN: %decisions %t.json | FileCheck %s --check-prefix=LOG
// RUN: FileCheck %s --check-prefix=VALUE < %t.mlir
// RUN: %pass(tensormorph-fuse-linear{fp-mode=strict report=%t.json}) %s -o /dev/null
// RUN: %decisions %t.json | FileCheck %s --check-prefix=STRICT

// CHECK-LABEL: @scale_and_offset(
// CHECK: tosa.conv2d %arg0
// VALUE-LABEL: @scale_and_offset(
// VALUE: dense<[6.000000e+00, 1.200000e+01]> : tensor<2xf32>
// VALUE{LITERAL}: dense<[[[[2.000000e+00, -1.000000e+00]]], [[[6.000000e+00, -2.000000e+00]]]]> : tensor<2x1x1x2xf32>
// LOG: @scale_and_offset: linear-before applied
// STRICT: @scale_and_offset: linear-before refused: not bit-exact
func.func @scale_and_offset(%arg0: tensor<1x3x4x2xf32>) -> tensor<1x3x4x2xf32> {
  %0 = "tosa.const"() <{values = dense<[[[[2.0, -0.5]]]]> : tensor<1x1x1x2xf32>}> : () -> tensor<1x1x1x2xf32>
  %1 = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %2 = tosa.mul %arg0, %0, %1 : (tensor<1x3x4x2xf32>, tensor<1x1x1x2xf32>, tensor<1xi8>) -> tensor<1x3x4x2xf32>
  %3 = "tosa.const"() <{values = dense<[[[[1.0, 2.0]]]]> : tensor<1x1x1x2xf32>}> : () -> tensor<1x1x1x2xf32>
  %4 = tosa.add %2, %3 : (tensor<1x3x4x2xf32>, tensor<1x1x1x2xf32>) -> tensor<1x3x4x2xf32>
  %5 = "tosa.const"() <{values = dense<[[[[1.0, 2.0]]], [[[3.0, 4.0]]]]> : tensor<2x1x1x2xf32>}> : () -> tensor<2x1x1x2xf32>
  %6 = "tosa.const"() <{values = dense<1.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %7 = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %8 = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %9 = tosa.conv2d %4, %5, %6, %7, %8 {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x3x4x2xf32>, tensor<2x1x1x2xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x3x4x2xf32>
  return %9 : tensor<1x3x4x2xf32>
}

// CHECK-LABEL: @scale_before_padded_depthwise(
// CHECK: tosa.depthwise_conv2d %arg0
// LOG: @scale_before_padded_depthwise: linear-before applied
func.func @scale_before_padded_depthwise(%arg0: tensor<1x3x4x2xf32>) -> tensor<1x3x4x4xf32> {
  %0 = "tosa.const"() <{values = dense<[[[[2.0, -0.5]]]]> : tensor<1x1x1x2xf32>}> : () -> tensor<1x1x1x2xf32>
  %1 = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %2 = tosa.mul %arg0, %0, %1 : (tensor<1x3x4x2xf32>, tensor<1x1x1x2xf32>, tensor<1xi8>) -> tensor<1x3x4x2xf32>
  %3 = "tosa.const"() <{values = dense<[[[[-1.125, 0.125], [1.375, -0.125]], [[1.125, -0.375], [0.875, -0.625]]], [[[0.625, -0.875], [0.375, -1.125]], [[0.125, 1.375], [-0.125, 1.125]]]]> : tensor<2x2x2x2xf32>}> : () -> tensor<2x2x2x2xf32>
  %4 = "tosa.const"() <{values = dense<[-1.125, 0.125, 1.375, -0.125]> : tensor<4xf32>}> : () -> tensor<4xf32>
  %5 = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %6 = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %7 = tosa.depthwise_conv2d %2, %3, %4, %5, %6 {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 1, 0, 1, 0>, stride = array<i64: 1, 1>} : (tensor<1x3x4x2xf32>, tensor<2x2x2x2xf32>, tensor<4xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x3x4x4xf32>
  return %7 : tensor<1x3x4x4xf32>
}

// CHECK-LABEL: @through_transpose_and_slice(
// CHECK: tosa.transpose %arg0
// CHECK: tosa.slice
// CHECK: tosa.conv2d
// LOG: @through_transpose_and_slice: linear-before applied
func.func @through_transpose_and_slice(%arg0: tensor<1x2x3x4xf32>) -> tensor<1x3x3x2xf32> {
  %0 = "tosa.const"() <{values = dense<[[[[-1.125]], [[0.125]]]]> : tensor<1x2x1x1xf32>}> : () -> tensor<1x2x1x1xf32>
  %1 = tosa.sub %arg0, %0 : (tensor<1x2x3x4xf32>, tensor<1x2x1x1xf32>) -> tensor<1x2x3x4xf32>
  %2 = tosa.transpose %1 {perms = array<i32: 0, 2, 3, 1>} : (tensor<1x2x3x4xf32>) -> tensor<1x3x4x2xf32>
  %3 = tosa.const_shape {values = dense<0> : tensor<4xindex>} : () -> !tosa.shape<4>
  %4 = tosa.const_shape {values = dense<[1, 3, 3, 2]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %5 = tosa.slice %2, %3, %4 : (tensor<1x3x4x2xf32>, !tosa.shape<4>, !tosa.shape<4>) -> tensor<1x3x3x2xf32>
  %6 = "tosa.const"() <{values = dense<[[[[-1.125, 0.125]]], [[[1.375, -0.125]]]]> : tensor<2x1x1x2xf32>}> : () -> tensor<2x1x1x2xf32>
  %7 = "tosa.const"() <{values = dense<[-1.125, 0.125]> : tensor<2xf32>}> : () -> tensor<2xf32>
  %8 = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %9 = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %10 = tosa.conv2d %5, %6, %7, %8, %9 {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x3x3x2xf32>, tensor<2x1x1x2xf32>, tensor<2xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x3x3x2xf32>
  return %10 : tensor<1x3x3x2xf32>
}

// CHECK-LABEL: @norm_before_two_matmuls(
// CHECK: tosa.matmul %arg0
// CHECK: tosa.add
// CHECK: tosa.matmul %arg0
// CHECK: tosa.add
// LOG: @norm_before_two_matmuls: linear-before applied
func.func @norm_before_two_matmuls(%arg0: tensor<1x3x2xf32>) -> (tensor<1x3x2xf32>, tensor<1x3x3xf32>) {
  %0 = "tosa.const"() <{values = dense<[[[2.0, -0.5]]]> : tensor<1x1x2xf32>}> : () -> tensor<1x1x2xf32>
  %1 = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %2 = tosa.mul %arg0, %0, %1 : (tensor<1x3x2xf32>, tensor<1x1x2xf32>, tensor<1xi8>) -> tensor<1x3x2xf32>
  %3 = "tosa.const"() <{values = dense<[[[1.0, 2.0]]]> : tensor<1x1x2xf32>}> : () -> tensor<1x1x2xf32>
  %4 = tosa.add %2, %3 : (tensor<1x3x2xf32>, tensor<1x1x2xf32>) -> tensor<1x3x2xf32>
  %5 = "tosa.const"() <{values = dense<[[[-1.125, 0.125], [1.375, -0.125]]]> : tensor<1x2x2xf32>}> : () -> tensor<1x2x2xf32>
  %6 = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %7 = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %8 = tosa.matmul %4, %5, %6, %7 : (tensor<1x3x2xf32>, tensor<1x2x2xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x3x2xf32>
  %9 = "tosa.const"() <{values = dense<[[[-1.125, 0.125]]]> : tensor<1x1x2xf32>}> : () -> tensor<1x1x2xf32>
  %10 = tosa.add %8, %9 : (tensor<1x3x2xf32>, tensor<1x1x2xf32>) -> tensor<1x3x2xf32>
  %11 = "tosa.const"() <{values = dense<[[[-1.125, 0.125, 1.375], [-0.125, 1.125, -0.375]]]> : tensor<1x2x3xf32>}> : () -> tensor<1x2x3xf32>
  %12 = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %13 = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %14 = tosa.matmul %4, %11, %12, %13 : (tensor<1x3x2xf32>, tensor<1x2x3xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x3x3xf32>
  %15 = "tosa.const"() <{values = dense<[[[-1.125, 0.125, 1.375]]]> : tensor<1x1x3xf32>}> : () -> tensor<1x1x3xf32>
  %16 = tosa.add %14, %15 : (tensor<1x3x3xf32>, tensor<1x1x3xf32>) -> tensor<1x3x3xf32>
  return %10, %16 : tensor<1x3x2xf32>, tensor<1x3x3xf32>
}

// CHECK-LABEL: @scale_through_product(
// CHECK: tosa.mul %arg0, %arg1
// CHECK: tosa.conv2d
// LOG: @scale_through_product: linear-before applied
func.func @scale_through_product(%arg0: tensor<1x3x4x2xf32>, %arg1: tensor<1x3x4x2xf32>) -> tensor<1x3x4x2xf32> {
  %0 = "tosa.const"() <{values = dense<0.5> : tensor<1x1x1x1xf32>}> : () -> tensor<1x1x1x1xf32>
  %1 = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %2 = tosa.mul %arg0, %0, %1 : (tensor<1x3x4x2xf32>, tensor<1x1x1x1xf32>, tensor<1xi8>) -> tensor<1x3x4x2xf32>
  %3 = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %4 = tosa.mul %2, %arg1, %3 : (tensor<1x3x4x2xf32>, tensor<1x3x4x2xf32>, tensor<1xi8>) -> tensor<1x3x4x2xf32>
  %5 = "tosa.const"() <{values = dense<[[[[-1.125, 0.125]]], [[[1.375, -0.125]]]]> : tensor<2x1x1x2xf32>}> : () -> tensor<2x1x1x2xf32>
  %6 = "tosa.const"() <{values = dense<[-1.125, 0.125]> : tensor<2xf32>}> : () -> tensor<2xf32>
  %7 = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %8 = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %9 = tosa.conv2d %4, %5, %6, %7, %8 {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x3x4x2xf32>, tensor<2x1x1x2xf32>, tensor<2xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x3x4x2xf32>
  return %9 : tensor<1x3x4x2xf32>
}

// CHECK-LABEL: @both_factors_scaled(
// CHECK: tosa.mul
// CHECK: tosa.mul
// CHECK: tosa.conv2d
func.func @both_factors_scaled(%arg0: tensor<1x3x4x2xf32>) -> tensor<1x3x4x2xf32> {
  %0 = "tosa.const"() <{values = dense<0.5> : tensor<1x1x1x1xf32>}> : () -> tensor<1x1x1x1xf32>
  %1 = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %2 = tosa.mul %arg0, %0, %1 : (tensor<1x3x4x2xf32>, tensor<1x1x1x1xf32>, tensor<1xi8>) -> tensor<1x3x4x2xf32>
  %3 = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %4 = tosa.mul %2, %2, %3 : (tensor<1x3x4x2xf32>, tensor<1x3x4x2xf32>, tensor<1xi8>) -> tensor<1x3x4x2xf32>
  %5 = "tosa.const"() <{values = dense<[[[[-1.125, 0.125]]], [[[1.375, -0.125]]]]> : tensor<2x1x1x2xf32>}> : () -> tensor<2x1x1x2xf32>
  %6 = "tosa.const"() <{values = dense<[-1.125, 0.125]> : tensor<2xf32>}> : () -> tensor<2xf32>
  %7 = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %8 = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %9 = tosa.conv2d %4, %5, %6, %7, %8 {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x3x4x2xf32>, tensor<2x1x1x2xf32>, tensor<2xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x3x4x2xf32>
  return %9 : tensor<1x3x4x2xf32>
}

// CHECK-LABEL: @offset_through_product(
// CHECK: tosa.add
// CHECK: tosa.mul
// CHECK: tosa.conv2d
// LOG: @offset_through_product: linear-before refused: an offset does not pass
func.func @offset_through_product(%arg0: tensor<1x3x4x2xf32>, %arg1: tensor<1x3x4x2xf32>) -> tensor<1x3x4x2xf32> {
  %0 = "tosa.const"() <{values = dense<0.5> : tensor<1x1x1x1xf32>}> : () -> tensor<1x1x1x1xf32>
  %1 = tosa.add %arg0, %0 : (tensor<1x3x4x2xf32>, tensor<1x1x1x1xf32>) -> tensor<1x3x4x2xf32>
  %2 = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %3 = tosa.mul %1, %arg1, %2 : (tensor<1x3x4x2xf32>, tensor<1x3x4x2xf32>, tensor<1xi8>) -> tensor<1x3x4x2xf32>
  %4 = "tosa.const"() <{values = dense<[[[[-1.125, 0.125]]], [[[1.375, -0.125]]]]> : tensor<2x1x1x2xf32>}> : () -> tensor<2x1x1x2xf32>
  %5 = "tosa.const"() <{values = dense<[-1.125, 0.125]> : tensor<2xf32>}> : () -> tensor<2xf32>
  %6 = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %7 = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %8 = tosa.conv2d %3, %4, %5, %6, %7 {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x3x4x2xf32>, tensor<2x1x1x2xf32>, tensor<2xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x3x4x2xf32>
  return %8 : tensor<1x3x4x2xf32>
}

// CHECK-LABEL: @offset_before_padded(
// CHECK: tosa.add
// CHECK: tosa.conv2d
// LOG: @offset_before_padded: linear-before refused: the anchor pads
func.func @offset_before_padded(%arg0: tensor<1x3x4x2xf32>) -> tensor<1x3x3x2xf32> {
  %0 = "tosa.const"() <{values = dense<[[[[2.0, -0.5]]]]> : tensor<1x1x1x2xf32>}> : () -> tensor<1x1x1x2xf32>
  %1 = tosa.add %arg0, %0 : (tensor<1x3x4x2xf32>, tensor<1x1x1x2xf32>) -> tensor<1x3x4x2xf32>
  %2 = "tosa.const"() <{values = dense<[[[[-1.125, 0.125], [1.375, -0.125]], [[1.125, -0.375], [0.875, -0.625]]], [[[0.625, -0.875], [0.375, -1.125]], [[0.125, 1.375], [-0.125, 1.125]]]]> : tensor<2x2x2x2xf32>}> : () -> tensor<2x2x2x2xf32>
  %3 = "tosa.const"() <{values = dense<[-1.125, 0.125]> : tensor<2xf32>}> : () -> tensor<2xf32>
  %4 = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %5 = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %6 = tosa.conv2d %1, %2, %3, %4, %5 {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 1, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x3x4x2xf32>, tensor<2x2x2x2xf32>, tensor<2xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x3x3x2xf32>
  return %6 : tensor<1x3x3x2xf32>
}

// CHECK-LABEL: @offset_before_transpose_conv(
// CHECK: tosa.add
// CHECK: tosa.transpose_conv2d
// LOG: @offset_before_transpose_conv: linear-before refused: the outputs of a transpose_conv2d
func.func @offset_before_transpose_conv(%arg0: tensor<1x3x4x2xf32>) -> tensor<1x4x5x2xf32> {
  %0 = "tosa.const"() <{values = dense<[[[[2.0, -0.5]]]]> : tensor<1x1x1x2xf32>}> : () -> tensor<1x1x1x2xf32>
  %1 = tosa.add %arg0, %0 : (tensor<1x3x4x2xf32>, tensor<1x1x1x2xf32>) -> tensor<1x3x4x2xf32>
  %2 = "tosa.const"() <{values = dense<[[[[-1.125, 0.125], [1.375, -0.125]], [[1.125, -0.375], [0.875, -0.625]]], [[[0.625, -0.875], [0.375, -1.125]], [[0.125, 1.375], [-0.125, 1.125]]]]> : tensor<2x2x2x2xf32>}> : () -> tensor<2x2x2x2xf32>
  %3 = "tosa.const"() <{values = dense<[-1.125, 0.125]> : tensor<2xf32>}> : () -> tensor<2xf32>
  %4 = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %5 = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %6 = tosa.transpose_conv2d %1, %2, %3, %4, %5 {acc_type = f32, out_pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x3x4x2xf32>, tensor<2x2x2x2xf32>, tensor<2xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x4x5x2xf32>
  return %6 : tensor<1x4x5x2xf32>
}

// CHECK-LABEL: @varies_over_width(
// CHECK: tosa.mul
// CHECK: tosa.conv2d
// LOG: @varies_over_width: linear-before refused: the constant varies along
func.func @varies_over_width(%arg0: tensor<1x2x2x2xf32>) -> tensor<1x2x2x2xf32> {
  %0 = "tosa.const"() <{values = dense<[[[[-1.125], [0.125]]]]> : tensor<1x1x2x1xf32>}> : () -> tensor<1x1x2x1xf32>
  %1 = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %2 = tosa.mul %arg0, %0, %1 : (tensor<1x2x2x2xf32>, tensor<1x1x2x1xf32>, tensor<1xi8>) -> tensor<1x2x2x2xf32>
  %3 = "tosa.const"() <{values = dense<[[[[-1.125, 0.125]]], [[[1.375, -0.125]]]]> : tensor<2x1x1x2xf32>}> : () -> tensor<2x1x1x2xf32>
  %4 = "tosa.const"() <{values = dense<[-1.125, 0.125]> : tensor<2xf32>}> : () -> tensor<2xf32>
  %5 = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %6 = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %7 = tosa.conv2d %2, %3, %4, %5, %6 {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x2x2x2xf32>, tensor<2x1x1x2xf32>, tensor<2xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x2x2x2xf32>
  return %7 : tensor<1x2x2x2xf32>
}
