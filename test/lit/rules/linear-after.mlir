// RUN: %pass(tensormorph-fuse-linear{report=%t.json}) %s > %t.mlir
// RUN: cat %t.mlir | %check-ops
// RUN: %decisions %t.json | FileCheck %s --check-prefix=LOG
// RUN: FileCheck %s --check-prefix=VALUE < %t.mlir
// RUN: %pass(tensormorph-fuse-linear{fp-mode=strict report=%t.json}) %s -o /dev/null
// RUN: %decisions %t.json | FileCheck %s --check-prefix=STRICT

// CHECK-LABEL: @batch_norm(
// CHECK: tosa.conv2d
// VALUE-LABEL: @batch_norm(
// VALUE: dense<[1.300000e+01, 1.800000e+01]> : tensor<2xf32>
// VALUE{LITERAL}: dense<[[[[6.000000e+00, 1.200000e+01]]], [[[-6.000000e+00, -8.000000e+00]]]]> : tensor<2x1x1x2xf32>
// LOG: @batch_norm: linear-after applied
// STRICT: @batch_norm: linear-after refused: not bit-exact
func.func @batch_norm(%arg0: tensor<1x3x4x2xf32>) -> tensor<1x3x4x2xf32> {
  %0 = "tosa.const"() <{values = dense<[[[[1.0, 2.0]]], [[[3.0, 4.0]]]]> : tensor<2x1x1x2xf32>}> : () -> tensor<2x1x1x2xf32>
  %1 = "tosa.const"() <{values = dense<[1.0, 2.0]> : tensor<2xf32>}> : () -> tensor<2xf32>
  %2 = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %3 = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %4 = tosa.conv2d %arg0, %0, %1, %2, %3 {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x3x4x2xf32>, tensor<2x1x1x2xf32>, tensor<2xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x3x4x2xf32>
  %5 = "tosa.const"() <{values = dense<[[[[0.5, 1.0]]]]> : tensor<1x1x1x2xf32>}> : () -> tensor<1x1x1x2xf32>
  %6 = tosa.sub %4, %5 : (tensor<1x3x4x2xf32>, tensor<1x1x1x2xf32>) -> tensor<1x3x4x2xf32>
  %7 = "tosa.const"() <{values = dense<[[[[2.0, -0.5]]]]> : tensor<1x1x1x2xf32>}> : () -> tensor<1x1x1x2xf32>
  %8 = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %9 = tosa.mul %6, %7, %8 : (tensor<1x3x4x2xf32>, tensor<1x1x1x2xf32>, tensor<1xi8>) -> tensor<1x3x4x2xf32>
  %10 = "tosa.const"() <{values = dense<[[[[3.0, 4.0]]]]> : tensor<1x1x1x2xf32>}> : () -> tensor<1x1x1x2xf32>
  %11 = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %12 = tosa.mul %9, %10, %11 : (tensor<1x3x4x2xf32>, tensor<1x1x1x2xf32>, tensor<1xi8>) -> tensor<1x3x4x2xf32>
  %13 = "tosa.const"() <{values = dense<[[[[10.0, 20.0]]]]> : tensor<1x1x1x2xf32>}> : () -> tensor<1x1x1x2xf32>
  %14 = tosa.add %12, %13 : (tensor<1x3x4x2xf32>, tensor<1x1x1x2xf32>) -> tensor<1x3x4x2xf32>
  return %14 : tensor<1x3x4x2xf32>
}

// CHECK-LABEL: @constant_minus_conv(
// CHECK: tosa.conv2d
// VALUE-LABEL: @constant_minus_conv(
// VALUE: dense<[4.000000e+00, 6.000000e+00]> : tensor<2xf32>
// VALUE{LITERAL}: dense<[[[[-1.000000e+00, -2.000000e+00]]], [[[-3.000000e+00, -4.000000e+00]]]]> : tensor<2x1x1x2xf32>
// LOG: @constant_minus_conv: linear-after applied
func.func @constant_minus_conv(%arg0: tensor<1x3x4x2xf32>) -> tensor<1x3x4x2xf32> {
  %0 = "tosa.const"() <{values = dense<[[[[1.0, 2.0]]], [[[3.0, 4.0]]]]> : tensor<2x1x1x2xf32>}> : () -> tensor<2x1x1x2xf32>
  %1 = "tosa.const"() <{values = dense<1.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %2 = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %3 = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %4 = tosa.conv2d %arg0, %0, %1, %2, %3 {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x3x4x2xf32>, tensor<2x1x1x2xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x3x4x2xf32>
  %5 = "tosa.const"() <{values = dense<[[[[5.0, 7.0]]]]> : tensor<1x1x1x2xf32>}> : () -> tensor<1x1x1x2xf32>
  %6 = tosa.sub %5, %4 : (tensor<1x1x1x2xf32>, tensor<1x3x4x2xf32>) -> tensor<1x3x4x2xf32>
  return %6 : tensor<1x3x4x2xf32>
}

// CHECK-LABEL: @depthwise_multiplier(
// CHECK: tosa.depthwise_conv2d
// VALUE-LABEL: @depthwise_multiplier(
// VALUE{LITERAL}: dense<[[[[1.000000e+00, 4.000000e+00], [9.000000e+00, 1.600000e+01]]]]> : tensor<1x1x2x2xf32>
// LOG: @depthwise_multiplier: linear-after applied
func.func @depthwise_multiplier(%arg0: tensor<1x3x4x2xf32>) -> tensor<1x3x4x4xf32> {
  %0 = "tosa.const"() <{values = dense<[[[[1.0, 2.0], [3.0, 4.0]]]]> : tensor<1x1x2x2xf32>}> : () -> tensor<1x1x2x2xf32>
  %1 = "tosa.const"() <{values = dense<[-1.125, 0.125, 1.375, -0.125]> : tensor<4xf32>}> : () -> tensor<4xf32>
  %2 = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %3 = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %4 = tosa.depthwise_conv2d %arg0, %0, %1, %2, %3 {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x3x4x2xf32>, tensor<1x1x2x2xf32>, tensor<4xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x3x4x4xf32>
  %5 = "tosa.const"() <{values = dense<[[[[1.0, 2.0, 3.0, 4.0]]]]> : tensor<1x1x1x4xf32>}> : () -> tensor<1x1x1x4xf32>
  %6 = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %7 = tosa.mul %4, %5, %6 : (tensor<1x3x4x4xf32>, tensor<1x1x1x4xf32>, tensor<1xi8>) -> tensor<1x3x4x4xf32>
  return %7 : tensor<1x3x4x4xf32>
}

// CHECK-LABEL: @conv3d_f16(
// CHECK: tosa.conv3d
// LOG: @conv3d_f16: linear-after applied
func.func @conv3d_f16(%arg0: tensor<1x2x2x2x2xf16>) -> tensor<1x2x2x2x2xf16> {
  %0 = "tosa.const"() <{values = dense<[[[[[-1.125, 0.125]]]], [[[[1.375, -0.125]]]]]> : tensor<2x1x1x1x2xf16>}> : () -> tensor<2x1x1x1x2xf16>
  %1 = "tosa.const"() <{values = dense<[-1.125, 0.125]> : tensor<2xf16>}> : () -> tensor<2xf16>
  %2 = "tosa.const"() <{values = dense<0.0> : tensor<1xf16>}> : () -> tensor<1xf16>
  %3 = "tosa.const"() <{values = dense<0.0> : tensor<1xf16>}> : () -> tensor<1xf16>
  %4 = tosa.conv3d %arg0, %0, %1, %2, %3 {acc_type = f16, dilation = array<i64: 1, 1, 1>, pad = array<i64: 0, 0, 0, 0, 0, 0>, stride = array<i64: 1, 1, 1>} : (tensor<1x2x2x2x2xf16>, tensor<2x1x1x1x2xf16>, tensor<2xf16>, tensor<1xf16>, tensor<1xf16>) -> tensor<1x2x2x2x2xf16>
  %5 = "tosa.const"() <{values = dense<[[[[[2.0, -0.5]]]]]> : tensor<1x1x1x1x2xf16>}> : () -> tensor<1x1x1x1x2xf16>
  %6 = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %7 = tosa.mul %4, %5, %6 : (tensor<1x2x2x2x2xf16>, tensor<1x1x1x1x2xf16>, tensor<1xi8>) -> tensor<1x2x2x2x2xf16>
  return %7 : tensor<1x2x2x2x2xf16>
}

// CHECK-LABEL: @transpose_conv_bf16(
// CHECK: tosa.transpose_conv2d
// LOG: @transpose_conv_bf16: linear-after applied
func.func @transpose_conv_bf16(%arg0: tensor<1x3x4x2xbf16>) -> tensor<1x6x8x2xbf16> {
  %0 = "tosa.const"() <{values = dense<[[[[-1.125, 0.125], [1.375, -0.125]], [[1.125, -0.375], [0.875, -0.625]]], [[[0.625, -0.875], [0.375, -1.125]], [[0.125, 1.375], [-0.125, 1.125]]]]> : tensor<2x2x2x2xbf16>}> : () -> tensor<2x2x2x2xbf16>
  %1 = "tosa.const"() <{values = dense<[-1.125, 0.125]> : tensor<2xbf16>}> : () -> tensor<2xbf16>
  %2 = "tosa.const"() <{values = dense<0.0> : tensor<1xbf16>}> : () -> tensor<1xbf16>
  %3 = "tosa.const"() <{values = dense<0.0> : tensor<1xbf16>}> : () -> tensor<1xbf16>
  %4 = tosa.transpose_conv2d %arg0, %0, %1, %2, %3 {acc_type = f32, out_pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 2, 2>} : (tensor<1x3x4x2xbf16>, tensor<2x2x2x2xbf16>, tensor<2xbf16>, tensor<1xbf16>, tensor<1xbf16>) -> tensor<1x6x8x2xbf16>
  %5 = "tosa.const"() <{values = dense<[[[[2.0, -0.5]]]]> : tensor<1x1x1x2xbf16>}> : () -> tensor<1x1x1x2xbf16>
  %6 = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %7 = tosa.mul %4, %5, %6 : (tensor<1x6x8x2xbf16>, tensor<1x1x1x2xbf16>, tensor<1xi8>) -> tensor<1x6x8x2xbf16>
  %8 = "tosa.const"() <{values = dense<[[[[2.0, -0.5]]]]> : tensor<1x1x1x2xbf16>}> : () -> tensor<1x1x1x2xbf16>
  %9 = tosa.add %7, %8 : (tensor<1x6x8x2xbf16>, tensor<1x1x1x2xbf16>) -> tensor<1x6x8x2xbf16>
  return %9 : tensor<1x6x8x2xbf16>
}

// CHECK-LABEL: @through_transpose_and_reshape(
// CHECK: tosa.conv2d
// CHECK: tosa.transpose
// CHECK: tosa.reshape
// LOG: @through_transpose_and_reshape: linear-after applied
func.func @through_transpose_and_reshape(%arg0: tensor<1x3x4x2xf32>) -> tensor<2x12xf32> {
  %0 = "tosa.const"() <{values = dense<[[[[-1.125, 0.125]]], [[[1.375, -0.125]]]]> : tensor<2x1x1x2xf32>}> : () -> tensor<2x1x1x2xf32>
  %1 = "tosa.const"() <{values = dense<[-1.125, 0.125]> : tensor<2xf32>}> : () -> tensor<2xf32>
  %2 = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %3 = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %4 = tosa.conv2d %arg0, %0, %1, %2, %3 {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x3x4x2xf32>, tensor<2x1x1x2xf32>, tensor<2xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x3x4x2xf32>
  %5 = tosa.transpose %4 {perms = array<i32: 0, 3, 1, 2>} : (tensor<1x3x4x2xf32>) -> tensor<1x2x3x4xf32>
  %6 = "tosa.const"() <{values = dense<[[[[-1.125]], [[0.125]]]]> : tensor<1x2x1x1xf32>}> : () -> tensor<1x2x1x1xf32>
  %7 = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %8 = tosa.mul %5, %6, %7 : (tensor<1x2x3x4xf32>, tensor<1x2x1x1xf32>, tensor<1xi8>) -> tensor<1x2x3x4xf32>
  %9 = tosa.const_shape {values = dense<[2, 12]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %10 = tosa.reshape %8, %9 : (tensor<1x2x3x4xf32>, !tosa.shape<2>) -> tensor<2x12xf32>
  %11 = "tosa.const"() <{values = dense<[[-1.125], [0.125]]> : tensor<2x1xf32>}> : () -> tensor<2x1xf32>
  %12 = tosa.add %10, %11 : (tensor<2x12xf32>, tensor<2x1xf32>) -> tensor<2x12xf32>
  return %12 : tensor<2x12xf32>
}

// CHECK-LABEL: @dynamic_batch(
// CHECK: tosa.conv2d
// LOG: @dynamic_batch: linear-after applied
func.func @dynamic_batch(%arg0: tensor<?x3x4x2xf32>) -> tensor<?x3x4x2xf32> {
  %0 = "tosa.const"() <{values = dense<[[[[-1.125, 0.125]]], [[[1.375, -0.125]]]]> : tensor<2x1x1x2xf32>}> : () -> tensor<2x1x1x2xf32>
  %1 = "tosa.const"() <{values = dense<[-1.125, 0.125]> : tensor<2xf32>}> : () -> tensor<2xf32>
  %2 = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %3 = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %4 = tosa.conv2d %arg0, %0, %1, %2, %3 {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<?x3x4x2xf32>, tensor<2x1x1x2xf32>, tensor<2xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<?x3x4x2xf32>
  %5 = "tosa.const"() <{values = dense<[[[[2.0, -0.5]]]]> : tensor<1x1x1x2xf32>}> : () -> tensor<1x1x1x2xf32>
  %6 = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %7 = tosa.mul %4, %5, %6 : (tensor<?x3x4x2xf32>, tensor<1x1x1x2xf32>, tensor<1xi8>) -> tensor<?x3x4x2xf32>
  return %7 : tensor<?x3x4x2xf32>
}

// CHECK-LABEL: @split_across_concat(
// CHECK: tosa.conv2d
// CHECK: tosa.conv2d
// CHECK: tosa.concat
// VALUE-LABEL: @split_across_concat(
// VALUE{LITERAL}: dense<[[[[1.000000e+00, 2.000000e+00]]], [[[6.000000e+00, 8.000000e+00]]]]> : tensor<2x1x1x2xf32>
// VALUE{LITERAL}: dense<[[[[3.000000e+00, 6.000000e+00]]], [[[1.200000e+01, 1.600000e+01]]]]> : tensor<2x1x1x2xf32>
// LOG: @split_across_concat: linear-after applied
func.func @split_across_concat(%arg0: tensor<1x3x4x2xf32>, %arg1: tensor<1x3x4x2xf32>) -> tensor<1x3x4x4xf32> {
  %0 = "tosa.const"() <{values = dense<[[[[1.0, 2.0]]], [[[3.0, 4.0]]]]> : tensor<2x1x1x2xf32>}> : () -> tensor<2x1x1x2xf32>
  %1 = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %2 = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %3 = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %4 = tosa.conv2d %arg0, %0, %1, %2, %3 {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x3x4x2xf32>, tensor<2x1x1x2xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x3x4x2xf32>
  %5 = "tosa.const"() <{values = dense<[[[[1.0, 2.0]]], [[[3.0, 4.0]]]]> : tensor<2x1x1x2xf32>}> : () -> tensor<2x1x1x2xf32>
  %6 = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %7 = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %8 = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %9 = tosa.conv2d %arg1, %5, %6, %7, %8 {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x3x4x2xf32>, tensor<2x1x1x2xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x3x4x2xf32>
  %10 = tosa.concat %4, %9 {axis = 3 : i32} : (tensor<1x3x4x2xf32>, tensor<1x3x4x2xf32>) -> tensor<1x3x4x4xf32>
  %11 = "tosa.const"() <{values = dense<[[[[1.0, 2.0, 3.0, 4.0]]]]> : tensor<1x1x1x4xf32>}> : () -> tensor<1x1x1x4xf32>
  %12 = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %13 = tosa.mul %10, %11, %12 : (tensor<1x3x4x4xf32>, tensor<1x1x1x4xf32>, tensor<1xi8>) -> tensor<1x3x4x4xf32>
  return %13 : tensor<1x3x4x4xf32>
}

// CHECK-LABEL: @matmul_keeps_one_add(
// CHECK: tosa.matmul
// CHECK: tosa.add
// VALUE-LABEL: @matmul_keeps_one_add(
// VALUE{LITERAL}: dense<[[[2.000000e+00, -1.000000e+00], [6.000000e+00, -2.000000e+00]]]> : tensor<1x2x2xf32>
// VALUE{LITERAL}: dense<[[[2.000000e+00, -1.000000e+00]]]> : tensor<1x1x2xf32>
// LOG: @matmul_keeps_one_add: linear-after applied
func.func @matmul_keeps_one_add(%arg0: tensor<1x3x2xf32>) -> tensor<1x3x2xf32> {
  %0 = "tosa.const"() <{values = dense<[[[1.0, 2.0], [3.0, 4.0]]]> : tensor<1x2x2xf32>}> : () -> tensor<1x2x2xf32>
  %1 = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %2 = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %3 = tosa.matmul %arg0, %0, %1, %2 : (tensor<1x3x2xf32>, tensor<1x2x2xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x3x2xf32>
  %4 = "tosa.const"() <{values = dense<[[[1.0, 2.0]]]> : tensor<1x1x2xf32>}> : () -> tensor<1x1x2xf32>
  %5 = tosa.add %3, %4 : (tensor<1x3x2xf32>, tensor<1x1x2xf32>) -> tensor<1x3x2xf32>
  %6 = "tosa.const"() <{values = dense<[[[2.0, -0.5]]]> : tensor<1x1x2xf32>}> : () -> tensor<1x1x2xf32>
  %7 = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %8 = tosa.mul %5, %6, %7 : (tensor<1x3x2xf32>, tensor<1x1x2xf32>, tensor<1xi8>) -> tensor<1x3x2xf32>
  return %8 : tensor<1x3x2xf32>
}

// CHECK-LABEL: @matmul_rows_of_constant_left(
// CHECK: tosa.matmul
// LOG: @matmul_rows_of_constant_left: linear-after applied
func.func @matmul_rows_of_constant_left(%arg0: tensor<1x3x2xf32>) -> tensor<1x2x2xf32> {
  %0 = "tosa.const"() <{values = dense<[[[-1.125, 0.125, 1.375], [-0.125, 1.125, -0.375]]]> : tensor<1x2x3xf32>}> : () -> tensor<1x2x3xf32>
  %1 = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %2 = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %3 = tosa.matmul %0, %arg0, %1, %2 : (tensor<1x2x3xf32>, tensor<1x3x2xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x2x2xf32>
  %4 = "tosa.const"() <{values = dense<[[[-1.125], [0.125]]]> : tensor<1x2x1xf32>}> : () -> tensor<1x2x1xf32>
  %5 = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %6 = tosa.mul %3, %4, %5 : (tensor<1x2x2xf32>, tensor<1x2x1xf32>, tensor<1xi8>) -> tensor<1x2x2xf32>
  return %6 : tensor<1x2x2xf32>
}

// CHECK-LABEL: @integer_offset(
// CHECK: tosa.conv2d
// VALUE-LABEL: @integer_offset(
// VALUE: dense<[11, 22]> : tensor<2xi32>
// LOG: @integer_offset: linear-after applied
// STRICT: @integer_offset: linear-after applied
func.func @integer_offset(%arg0: tensor<1x3x4x2xi8>) -> tensor<1x3x4x2xi32> {
  %0 = "tosa.const"() <{values = dense<[[[[-5, 0]]], [[[5, -1]]]]> : tensor<2x1x1x2xi8>}> : () -> tensor<2x1x1x2xi8>
  %1 = "tosa.const"() <{values = dense<[1, 2]> : tensor<2xi32>}> : () -> tensor<2xi32>
  %2 = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %3 = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %4 = tosa.conv2d %arg0, %0, %1, %2, %3 {acc_type = i32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x3x4x2xi8>, tensor<2x1x1x2xi8>, tensor<2xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x3x4x2xi32>
  %5 = "tosa.const"() <{values = dense<[[[[10, 20]]]]> : tensor<1x1x1x2xi32>}> : () -> tensor<1x1x1x2xi32>
  %6 = tosa.add %4, %5 : (tensor<1x3x4x2xi32>, tensor<1x1x1x2xi32>) -> tensor<1x3x4x2xi32>
  return %6 : tensor<1x3x4x2xi32>
}

// CHECK-LABEL: @integer_scale_that_fits(
// CHECK: tosa.conv2d
// LOG: @integer_scale_that_fits: linear-after applied
// STRICT: @integer_scale_that_fits: linear-after applied
func.func @integer_scale_that_fits(%arg0: tensor<1x3x4x2xi8>) -> tensor<1x3x4x2xi32> {
  %0 = "tosa.const"() <{values = dense<[[[[-5, 0]]], [[[5, -1]]]]> : tensor<2x1x1x2xi8>}> : () -> tensor<2x1x1x2xi8>
  %1 = "tosa.const"() <{values = dense<[-5, 0]> : tensor<2xi32>}> : () -> tensor<2xi32>
  %2 = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %3 = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %4 = tosa.conv2d %arg0, %0, %1, %2, %3 {acc_type = i32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x3x4x2xi8>, tensor<2x1x1x2xi8>, tensor<2xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x3x4x2xi32>
  %5 = "tosa.const"() <{values = dense<[[[[3, -2]]]]> : tensor<1x1x1x2xi32>}> : () -> tensor<1x1x1x2xi32>
  %6 = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %7 = tosa.mul %4, %5, %6 : (tensor<1x3x4x2xi32>, tensor<1x1x1x2xi32>, tensor<1xi8>) -> tensor<1x3x4x2xi32>
  return %7 : tensor<1x3x4x2xi32>
}

// CHECK-LABEL: @varies_over_width(
// CHECK: tosa.conv2d
// CHECK: tosa.add
// LOG: @varies_over_width: linear-after refused: the constant varies along
func.func @varies_over_width(%arg0: tensor<1x2x2x2xf32>) -> tensor<1x2x2x2xf32> {
  %0 = "tosa.const"() <{values = dense<[[[[-1.125, 0.125]]], [[[1.375, -0.125]]]]> : tensor<2x1x1x2xf32>}> : () -> tensor<2x1x1x2xf32>
  %1 = "tosa.const"() <{values = dense<[-1.125, 0.125]> : tensor<2xf32>}> : () -> tensor<2xf32>
  %2 = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %3 = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %4 = tosa.conv2d %arg0, %0, %1, %2, %3 {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x2x2x2xf32>, tensor<2x1x1x2xf32>, tensor<2xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x2x2x2xf32>
  %5 = "tosa.const"() <{values = dense<[[[[-1.125], [0.125]]]]> : tensor<1x1x2x1xf32>}> : () -> tensor<1x1x2x1xf32>
  %6 = tosa.add %4, %5 : (tensor<1x2x2x2xf32>, tensor<1x1x2x1xf32>) -> tensor<1x2x2x2xf32>
  return %6 : tensor<1x2x2x2xf32>
}

// CHECK-LABEL: @reshape_mixes_channels(
// CHECK: tosa.conv2d
// CHECK: tosa.reshape
// CHECK: tosa.mul
// LOG: @reshape_mixes_channels: linear-after refused: the constant varies along
func.func @reshape_mixes_channels(%arg0: tensor<1x3x4x2xf32>) -> tensor<2x12xf32> {
  %0 = "tosa.const"() <{values = dense<[[[[-1.125, 0.125]]], [[[1.375, -0.125]]]]> : tensor<2x1x1x2xf32>}> : () -> tensor<2x1x1x2xf32>
  %1 = "tosa.const"() <{values = dense<[-1.125, 0.125]> : tensor<2xf32>}> : () -> tensor<2xf32>
  %2 = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %3 = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %4 = tosa.conv2d %arg0, %0, %1, %2, %3 {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x3x4x2xf32>, tensor<2x1x1x2xf32>, tensor<2xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x3x4x2xf32>
  %5 = tosa.const_shape {values = dense<[2, 12]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %6 = tosa.reshape %4, %5 : (tensor<1x3x4x2xf32>, !tosa.shape<2>) -> tensor<2x12xf32>
  %7 = "tosa.const"() <{values = dense<[[-1.125], [0.125]]> : tensor<2x1xf32>}> : () -> tensor<2x1xf32>
  %8 = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %9 = tosa.mul %6, %7, %8 : (tensor<2x12xf32>, tensor<2x1xf32>, tensor<1xi8>) -> tensor<2x12xf32>
  return %9 : tensor<2x12xf32>
}

// CHECK-LABEL: @matmul_rows_of_constant_right(
// CHECK: tosa.matmul
// CHECK: tosa.mul
// LOG: @matmul_rows_of_constant_right: linear-after refused: the constant varies along
func.func @matmul_rows_of_constant_right(%arg0: tensor<1x2x2xf32>) -> tensor<1x2x2xf32> {
  %0 = "tosa.const"() <{values = dense<[[[-1.125, 0.125], [1.375, -0.125]]]> : tensor<1x2x2xf32>}> : () -> tensor<1x2x2xf32>
  %1 = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %2 = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %3 = tosa.matmul %arg0, %0, %1, %2 : (tensor<1x2x2xf32>, tensor<1x2x2xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x2x2xf32>
  %4 = "tosa.const"() <{values = dense<[[[-1.125], [0.125]]]> : tensor<1x2x1xf32>}> : () -> tensor<1x2x1xf32>
  %5 = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %6 = tosa.mul %3, %4, %5 : (tensor<1x2x2xf32>, tensor<1x2x1xf32>, tensor<1xi8>) -> tensor<1x2x2xf32>
  return %6 : tensor<1x2x2xf32>
}

// CHECK-LABEL: @shared_anchor(
// CHECK: tosa.conv2d
// CHECK: tosa.mul
// LOG: @shared_anchor: linear-after refused: the anchor has other users
func.func @shared_anchor(%arg0: tensor<1x3x4x2xf32>) -> (tensor<1x3x4x2xf32>, tensor<1x3x4x2xf32>) {
  %0 = "tosa.const"() <{values = dense<[[[[-1.125, 0.125]]], [[[1.375, -0.125]]]]> : tensor<2x1x1x2xf32>}> : () -> tensor<2x1x1x2xf32>
  %1 = "tosa.const"() <{values = dense<[-1.125, 0.125]> : tensor<2xf32>}> : () -> tensor<2xf32>
  %2 = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %3 = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %4 = tosa.conv2d %arg0, %0, %1, %2, %3 {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x3x4x2xf32>, tensor<2x1x1x2xf32>, tensor<2xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x3x4x2xf32>
  %5 = "tosa.const"() <{values = dense<[[[[2.0, -0.5]]]]> : tensor<1x1x1x2xf32>}> : () -> tensor<1x1x1x2xf32>
  %6 = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %7 = tosa.mul %4, %5, %6 : (tensor<1x3x4x2xf32>, tensor<1x1x1x2xf32>, tensor<1xi8>) -> tensor<1x3x4x2xf32>
  return %4, %7 : tensor<1x3x4x2xf32>, tensor<1x3x4x2xf32>
}

// CHECK-LABEL: @clamped_anchor(
// CHECK: tosa.conv2d
// CHECK: tosa.mul
// LOG: @clamped_anchor: linear-after refused: the anchor is already clamped
func.func @clamped_anchor(%arg0: tensor<1x3x4x2xf32>) -> tensor<1x3x4x2xf32> {
  %0 = "tosa.const"() <{values = dense<[[[[-1.125, 0.125]]], [[[1.375, -0.125]]]]> : tensor<2x1x1x2xf32>}> : () -> tensor<2x1x1x2xf32>
  %1 = "tosa.const"() <{values = dense<[-1.125, 0.125]> : tensor<2xf32>}> : () -> tensor<2xf32>
  %2 = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %3 = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %4 = tosa.conv2d %arg0, %0, %1, %2, %3 {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>, tensormorph.clamp_max = 6.0 : f32, tensormorph.clamp_min = 0.0 : f32, tensormorph.clamp_nan_mode = "PROPAGATE", tensormorph.fused_activation = "clamp"} : (tensor<1x3x4x2xf32>, tensor<2x1x1x2xf32>, tensor<2xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x3x4x2xf32>
  %5 = "tosa.const"() <{values = dense<[[[[2.0, -0.5]]]]> : tensor<1x1x1x2xf32>}> : () -> tensor<1x1x1x2xf32>
  %6 = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %7 = tosa.mul %4, %5, %6 : (tensor<1x3x4x2xf32>, tensor<1x1x1x2xf32>, tensor<1xi8>) -> tensor<1x3x4x2xf32>
  return %7 : tensor<1x3x4x2xf32>
}

// CHECK-LABEL: @f16_overflow(
// CHECK: tosa.conv2d
// CHECK: tosa.mul
// LOG: @f16_overflow: linear-after refused: the scaled weights would overflow
func.func @f16_overflow(%arg0: tensor<1x3x4x2xf16>) -> tensor<1x3x4x2xf16> {
  %0 = "tosa.const"() <{values = dense<[[[[100.0, 200.0]]], [[[300.0, 400.0]]]]> : tensor<2x1x1x2xf16>}> : () -> tensor<2x1x1x2xf16>
  %1 = "tosa.const"() <{values = dense<[-1.125, 0.125]> : tensor<2xf16>}> : () -> tensor<2xf16>
  %2 = "tosa.const"() <{values = dense<0.0> : tensor<1xf16>}> : () -> tensor<1xf16>
  %3 = "tosa.const"() <{values = dense<0.0> : tensor<1xf16>}> : () -> tensor<1xf16>
  %4 = tosa.conv2d %arg0, %0, %1, %2, %3 {acc_type = f16, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x3x4x2xf16>, tensor<2x1x1x2xf16>, tensor<2xf16>, tensor<1xf16>, tensor<1xf16>) -> tensor<1x3x4x2xf16>
  %5 = "tosa.const"() <{values = dense<[[[[1000.0, 1.0]]]]> : tensor<1x1x1x2xf16>}> : () -> tensor<1x1x1x2xf16>
  %6 = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %7 = tosa.mul %4, %5, %6 : (tensor<1x3x4x2xf16>, tensor<1x1x1x2xf16>, tensor<1xi8>) -> tensor<1x3x4x2xf16>
  return %7 : tensor<1x3x4x2xf16>
}

// CHECK-LABEL: @products_overflow(
// CHECK: tosa.conv2d
// CHECK: tosa.mul
// LOG: @products_overflow: linear-after refused: products with the scaled weights could overflow
func.func @products_overflow(%arg0: tensor<1x3x4x2xf32>) -> tensor<1x3x4x1xf32> {
  %0 = "tosa.const"() <{values = dense<[[[[0.875, -0.875]]]]> : tensor<1x1x1x2xf32>}> : () -> tensor<1x1x1x2xf32>
  %1 = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %2 = tosa.conv2d %arg0, %0, %1, %1, %1 {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x3x4x2xf32>, tensor<1x1x1x2xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x3x4x1xf32>
  %3 = "tosa.const"() <{values = dense<3.0e38> : tensor<1x1x1x1xf32>}> : () -> tensor<1x1x1x1xf32>
  %4 = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %5 = tosa.mul %2, %3, %4 : (tensor<1x3x4x1xf32>, tensor<1x1x1x1xf32>, tensor<1xi8>) -> tensor<1x3x4x1xf32>
  return %5 : tensor<1x3x4x1xf32>
}

// CHECK-LABEL: @f16_underflow(
// CHECK: tosa.conv2d
// CHECK: tosa.mul
// LOG: @f16_underflow: linear-after refused: the scaled weights would underflow
func.func @f16_underflow(%arg0: tensor<1x3x4x2xf16>) -> tensor<1x3x4x2xf16> {
  %0 = "tosa.const"() <{values = dense<[[[[9.765620e-04, 0.00195313]]], [[[0.00292969, 0.00390625]]]]> : tensor<2x1x1x2xf16>}> : () -> tensor<2x1x1x2xf16>
  %1 = "tosa.const"() <{values = dense<[-1.125, 0.125]> : tensor<2xf16>}> : () -> tensor<2xf16>
  %2 = "tosa.const"() <{values = dense<0.0> : tensor<1xf16>}> : () -> tensor<1xf16>
  %3 = "tosa.const"() <{values = dense<0.0> : tensor<1xf16>}> : () -> tensor<1xf16>
  %4 = tosa.conv2d %arg0, %0, %1, %2, %3 {acc_type = f16, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x3x4x2xf16>, tensor<2x1x1x2xf16>, tensor<2xf16>, tensor<1xf16>, tensor<1xf16>) -> tensor<1x3x4x2xf16>
  %5 = "tosa.const"() <{values = dense<[[[[9.765620e-04, 1.0]]]]> : tensor<1x1x1x2xf16>}> : () -> tensor<1x1x1x2xf16>
  %6 = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %7 = tosa.mul %4, %5, %6 : (tensor<1x3x4x2xf16>, tensor<1x1x1x2xf16>, tensor<1xi8>) -> tensor<1x3x4x2xf16>
  return %7 : tensor<1x3x4x2xf16>
}

// CHECK-LABEL: @integer_weights_overflow(
// CHECK: tosa.conv2d
// CHECK: tosa.mul
// LOG: @integer_weights_overflow: linear-after refused: the scaled weights would overflow
func.func @integer_weights_overflow(%arg0: tensor<1x3x4x2xi8>) -> tensor<1x3x4x2xi32> {
  %0 = "tosa.const"() <{values = dense<[[[[-5, 0]]], [[[5, -1]]]]> : tensor<2x1x1x2xi8>}> : () -> tensor<2x1x1x2xi8>
  %1 = "tosa.const"() <{values = dense<[-5, 0]> : tensor<2xi32>}> : () -> tensor<2xi32>
  %2 = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %3 = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %4 = tosa.conv2d %arg0, %0, %1, %2, %3 {acc_type = i32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x3x4x2xi8>, tensor<2x1x1x2xi8>, tensor<2xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x3x4x2xi32>
  %5 = "tosa.const"() <{values = dense<[[[[100, 1]]]]> : tensor<1x1x1x2xi32>}> : () -> tensor<1x1x1x2xi32>
  %6 = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %7 = tosa.mul %4, %5, %6 : (tensor<1x3x4x2xi32>, tensor<1x1x1x2xi32>, tensor<1xi8>) -> tensor<1x3x4x2xi32>
  return %7 : tensor<1x3x4x2xi32>
}

// CHECK-LABEL: @integer_weight_zero_point(
// CHECK: tosa.conv2d
// CHECK: tosa.mul
// LOG: @integer_weight_zero_point: linear-after refused: the weights' zero point
func.func @integer_weight_zero_point(%arg0: tensor<1x3x4x2xi8>) -> tensor<1x3x4x2xi32> {
  %0 = "tosa.const"() <{values = dense<[[[[-5, 0]]], [[[5, -1]]]]> : tensor<2x1x1x2xi8>}> : () -> tensor<2x1x1x2xi8>
  %1 = "tosa.const"() <{values = dense<[-5, 0]> : tensor<2xi32>}> : () -> tensor<2xi32>
  %2 = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %3 = "tosa.const"() <{values = dense<3> : tensor<1xi8>}> : () -> tensor<1xi8>
  %4 = tosa.conv2d %arg0, %0, %1, %2, %3 {acc_type = i32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x3x4x2xi8>, tensor<2x1x1x2xi8>, tensor<2xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x3x4x2xi32>
  %5 = "tosa.const"() <{values = dense<[[[[2, 3]]]]> : tensor<1x1x1x2xi32>}> : () -> tensor<1x1x1x2xi32>
  %6 = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %7 = tosa.mul %4, %5, %6 : (tensor<1x3x4x2xi32>, tensor<1x1x1x2xi32>, tensor<1xi8>) -> tensor<1x3x4x2xi32>
  return %7 : tensor<1x3x4x2xi32>
}

// CHECK-LABEL: @integer_bias_overflow(
// CHECK: tosa.conv2d
// CHECK: tosa.add
// LOG: @integer_bias_overflow: linear-after refused: the bias would overflow
func.func @integer_bias_overflow(%arg0: tensor<1x3x4x2xi8>) -> tensor<1x3x4x2xi32> {
  %0 = "tosa.const"() <{values = dense<[[[[-5, 0]]], [[[5, -1]]]]> : tensor<2x1x1x2xi8>}> : () -> tensor<2x1x1x2xi8>
  %1 = "tosa.const"() <{values = dense<[2147483639, 0]> : tensor<2xi32>}> : () -> tensor<2xi32>
  %2 = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %3 = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %4 = tosa.conv2d %arg0, %0, %1, %2, %3 {acc_type = i32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x3x4x2xi8>, tensor<2x1x1x2xi8>, tensor<2xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x3x4x2xi32>
  %5 = "tosa.const"() <{values = dense<[[[[10, 1]]]]> : tensor<1x1x1x2xi32>}> : () -> tensor<1x1x1x2xi32>
  %6 = tosa.add %4, %5 : (tensor<1x3x4x2xi32>, tensor<1x1x1x2xi32>) -> tensor<1x3x4x2xi32>
  return %6 : tensor<1x3x4x2xi32>
}

// CHECK-LABEL: @weights_are_an_argument(
// CHECK: tosa.conv2d
// CHECK: tosa.mul
// LOG: @weights_are_an_argument: linear-after refused: the weights are not a constant
func.func @weights_are_an_argument(%arg0: tensor<2x1x1x2xf32>, %arg1: tensor<1x3x4x2xf32>) -> tensor<1x3x4x2xf32> {
  %0 = "tosa.const"() <{values = dense<[-1.125, 0.125]> : tensor<2xf32>}> : () -> tensor<2xf32>
  %1 = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %2 = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %3 = tosa.conv2d %arg1, %arg0, %0, %1, %2 {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x3x4x2xf32>, tensor<2x1x1x2xf32>, tensor<2xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x3x4x2xf32>
  %4 = "tosa.const"() <{values = dense<[[[[2.0, -0.5]]]]> : tensor<1x1x1x2xf32>}> : () -> tensor<1x1x1x2xf32>
  %5 = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %6 = tosa.mul %3, %4, %5 : (tensor<1x3x4x2xf32>, tensor<1x1x1x2xf32>, tensor<1xi8>) -> tensor<1x3x4x2xf32>
  return %6 : tensor<1x3x4x2xf32>
}

// CHECK-LABEL: @offset_after_sums_in_f16(
// CHECK: tosa.conv2d
// CHECK: tosa.add
// LOG: @offset_after_sums_in_f16: linear-after refused: an f16 sum that starts from the offset
func.func @offset_after_sums_in_f16(%x: tensor<1x2x2x3xf16>) -> tensor<1x2x2x1xf16> {
  %w = "tosa.const"() <{values = dense<[[[[1.0e-4, 2.0e-4, 3.0e-4]]]]> : tensor<1x1x1x3xf16>}> : () -> tensor<1x1x1x3xf16>
  %zero = "tosa.const"() <{values = dense<0.0> : tensor<1xf16>}> : () -> tensor<1xf16>
  %offset = "tosa.const"() <{values = dense<1.0> : tensor<1x1x1x1xf16>}> : () -> tensor<1x1x1x1xf16>
  %0 = tosa.conv2d %x, %w, %zero, %zero, %zero {acc_type = f16, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x2x2x3xf16>, tensor<1x1x1x3xf16>, tensor<1xf16>, tensor<1xf16>, tensor<1xf16>) -> tensor<1x2x2x1xf16>
  %1 = tosa.add %0, %offset : (tensor<1x2x2x1xf16>, tensor<1x1x1x1xf16>) -> tensor<1x2x2x1xf16>
  return %1 : tensor<1x2x2x1xf16>
}
