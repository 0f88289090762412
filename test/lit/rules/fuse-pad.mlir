// RUN: %pass(tensormorph-fuse-padding{report=%t.json}) %s > %t.mlir
// RUN: cat %t.mlir | %check-ops
// RUN: %decisions %t.json | FileCheck %s --check-prefix=LOG
// RUN: %pass(tensormorph-fuse-padding{fp-mode=strict report=%t.json}) %s -o /dev/null
// RUN: %decisions %t.json | FileCheck %s --check-prefix=STRICT

// CHECK-LABEL: @adds_to_own_padding(
// CHECK: tosa.conv2d %arg0{{.*}}pad = array<i64: 2, 2, 3, 5>
// LOG: @adds_to_own_padding: fuse-pad applied
// STRICT: @adds_to_own_padding: fuse-pad applied
func.func @adds_to_own_padding(%arg0: tensor<1x3x4x2xf32>) -> tensor<1x6x11x2xf32> {
  %0 = tosa.const_shape {values = dense<[0, 0, 1, 2, 3, 4, 0, 0]> : tensor<8xindex>} : () -> !tosa.shape<8>
  %1 = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %2 = tosa.pad %arg0, %0, %1 : (tensor<1x3x4x2xf32>, !tosa.shape<8>, tensor<1xf32>) -> tensor<1x6x11x2xf32>
  %3 = "tosa.const"() <{values = dense<[[[[-1.125, 0.125], [1.375, -0.125]], [[1.125, -0.375], [0.875, -0.625]]], [[[0.625, -0.875], [0.375, -1.125]], [[0.125, 1.375], [-0.125, 1.125]]]]> : tensor<2x2x2x2xf32>}> : () -> tensor<2x2x2x2xf32>
  %4 = "tosa.const"() <{values = dense<[-1.125, 0.125]> : tensor<2xf32>}> : () -> tensor<2xf32>
  %5 = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %6 = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %7 = tosa.conv2d %2, %3, %4, %5, %6 {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 1, 0, 0, 1>, stride = array<i64: 1, 1>} : (tensor<1x6x11x2xf32>, tensor<2x2x2x2xf32>, tensor<2xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x6x11x2xf32>
  return %7 : tensor<1x6x11x2xf32>
}

// CHECK-LABEL: @conv3d(
// CHECK: tosa.conv3d %arg0{{.*}}pad = array<i64: 1, 0, 0, 2, 3, 0>
// LOG: @conv3d: fuse-pad applied
func.func @conv3d(%arg0: tensor<1x2x2x2x2xf32>) -> tensor<1x3x4x5x2xf32> {
  %0 = tosa.const_shape {values = dense<[0, 0, 1, 0, 0, 2, 3, 0, 0, 0]> : tensor<10xindex>} : () -> !tosa.shape<10>
  %1 = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %2 = tosa.pad %arg0, %0, %1 : (tensor<1x2x2x2x2xf32>, !tosa.shape<10>, tensor<1xf32>) -> tensor<1x3x4x5x2xf32>
  %3 = "tosa.const"() <{values = dense<[[[[[-1.125, 0.125]]]], [[[[1.375, -0.125]]]]]> : tensor<2x1x1x1x2xf32>}> : () -> tensor<2x1x1x1x2xf32>
  %4 = "tosa.const"() <{values = dense<[-1.125, 0.125]> : tensor<2xf32>}> : () -> tensor<2xf32>
  %5 = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %6 = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %7 = tosa.conv3d %2, %3, %4, %5, %6 {acc_type = f32, dilation = array<i64: 1, 1, 1>, pad = array<i64: 0, 0, 0, 0, 0, 0>, stride = array<i64: 1, 1, 1>} : (tensor<1x3x4x5x2xf32>, tensor<2x1x1x1x2xf32>, tensor<2xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x3x4x5x2xf32>
  return %7 : tensor<1x3x4x5x2xf32>
}

// CHECK-LABEL: @transpose_conv(
// CHECK: tosa.transpose_conv2d %arg0{{.*}}out_pad = array<i64: 2, 0, 0, 3>
// LOG: @transpose_conv: fuse-pad applied
func.func @transpose_conv(%arg0: tensor<1x3x4x2xf32>) -> tensor<1x8x14x2xf32> {
  %0 = tosa.const_shape {values = dense<[0, 0, 1, 0, 0, 1, 0, 0]> : tensor<8xindex>} : () -> !tosa.shape<8>
  %1 = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %2 = tosa.pad %arg0, %0, %1 : (tensor<1x3x4x2xf32>, !tosa.shape<8>, tensor<1xf32>) -> tensor<1x4x5x2xf32>
  %3 = "tosa.const"() <{values = dense<[[[[-1.125, 0.125], [1.375, -0.125]], [[1.125, -0.375], [0.875, -0.625]]], [[[0.625, -0.875], [0.375, -1.125]], [[0.125, 1.375], [-0.125, 1.125]]]]> : tensor<2x2x2x2xf32>}> : () -> tensor<2x2x2x2xf32>
  %4 = "tosa.const"() <{values = dense<[-1.125, 0.125]> : tensor<2xf32>}> : () -> tensor<2xf32>
  %5 = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %6 = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %7 = tosa.transpose_conv2d %2, %3, %4, %5, %6 {acc_type = f32, out_pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 2, 3>} : (tensor<1x4x5x2xf32>, tensor<2x2x2x2xf32>, tensor<2xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x8x14x2xf32>
  return %7 : tensor<1x8x14x2xf32>
}

// CHECK-LABEL: @through_transpose(
// CHECK: tosa.transpose %arg0
// CHECK: tosa.depthwise_conv2d{{.*}}pad = array<i64: 1, 0, 0, 2>
// LOG: @through_transpose: fuse-pad applied
func.func @through_transpose(%arg0: tensor<1x2x3x4xf32>) -> tensor<1x3x5x4xf32> {
  %0 = tosa.const_shape {values = dense<[0, 0, 0, 0, 1, 0, 0, 2]> : tensor<8xindex>} : () -> !tosa.shape<8>
  %1 = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %2 = tosa.pad %arg0, %0, %1 : (tensor<1x2x3x4xf32>, !tosa.shape<8>, tensor<1xf32>) -> tensor<1x2x4x6xf32>
  %3 = tosa.transpose %2 {perms = array<i32: 0, 2, 3, 1>} : (tensor<1x2x4x6xf32>) -> tensor<1x4x6x2xf32>
  %4 = "tosa.const"() <{values = dense<[[[[-1.125, 0.125], [1.375, -0.125]], [[1.125, -0.375], [0.875, -0.625]]], [[[0.625, -0.875], [0.375, -1.125]], [[0.125, 1.375], [-0.125, 1.125]]]]> : tensor<2x2x2x2xf32>}> : () -> tensor<2x2x2x2xf32>
  %5 = "tosa.const"() <{values = dense<[-1.125, 0.125, 1.375, -0.125]> : tensor<4xf32>}> : () -> tensor<4xf32>
  %6 = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %7 = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %8 = tosa.depthwise_conv2d %3, %4, %5, %6, %7 {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x4x6x2xf32>, tensor<2x2x2x2xf32>, tensor<4xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x3x5x4xf32>
  return %8 : tensor<1x3x5x4xf32>
}

// CHECK-LABEL: @int8_zero_point(
// CHECK: tosa.conv2d %arg0
// LOG: @int8_zero_point: fuse-pad applied
func.func @int8_zero_point(%arg0: tensor<1x3x4x2xi8>) -> tensor<1x3x4x2xi32> {
  %0 = tosa.const_shape {values = dense<[0, 0, 1, 0, 0, 1, 0, 0]> : tensor<8xindex>} : () -> !tosa.shape<8>
  %1 = "tosa.const"() <{values = dense<-7> : tensor<1xi8>}> : () -> tensor<1xi8>
  %2 = tosa.pad %arg0, %0, %1 : (tensor<1x3x4x2xi8>, !tosa.shape<8>, tensor<1xi8>) -> tensor<1x4x5x2xi8>
  %3 = "tosa.const"() <{values = dense<[[[[-5, 0], [5, -1]], [[4, -2], [3, -3]]], [[[2, -4], [1, -5]], [[0, 5], [-1, 4]]]]> : tensor<2x2x2x2xi8>}> : () -> tensor<2x2x2x2xi8>
  %4 = "tosa.const"() <{values = dense<[-5, 0]> : tensor<2xi32>}> : () -> tensor<2xi32>
  %5 = "tosa.const"() <{values = dense<-7> : tensor<1xi8>}> : () -> tensor<1xi8>
  %6 = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %7 = tosa.conv2d %2, %3, %4, %5, %6 {acc_type = i32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x4x5x2xi8>, tensor<2x2x2x2xi8>, tensor<2xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x3x4x2xi32>
  return %7 : tensor<1x3x4x2xi32>
}

// CHECK-LABEL: @max_pool(
// CHECK: tosa.max_pool2d %arg0{{.*}}pad = array<i64: 1, 0, 0, 1>
// LOG: @max_pool: fuse-pad applied
// STRICT: @max_pool: fuse-pad applied
func.func @max_pool(%arg0: tensor<1x3x4x2xf32>) -> tensor<1x3x4x2xf32> {
  %0 = tosa.const_shape {values = dense<[0, 0, 1, 0, 0, 1, 0, 0]> : tensor<8xindex>} : () -> !tosa.shape<8>
  %1 = "tosa.const"() <{values = dense<0xFF800000> : tensor<1xf32>}> : () -> tensor<1xf32>
  %2 = tosa.pad %arg0, %0, %1 : (tensor<1x3x4x2xf32>, !tosa.shape<8>, tensor<1xf32>) -> tensor<1x4x5x2xf32>
  %3 = tosa.max_pool2d %2 {kernel = array<i64: 2, 2>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x4x5x2xf32>) -> tensor<1x3x4x2xf32>
  return %3 : tensor<1x3x4x2xf32>
}

// CHECK-LABEL: @max_pool_lowest_finite(
// CHECK: tosa.max_pool2d %arg0
// LOG: @max_pool_lowest_finite: fuse-pad applied
// STRICT: @max_pool_lowest_finite: fuse-pad refused: not bit-exact
func.func @max_pool_lowest_finite(%arg0: tensor<1x3x4x2xf32>) -> tensor<1x3x4x2xf32> {
  %0 = tosa.const_shape {values = dense<[0, 0, 1, 0, 0, 1, 0, 0]> : tensor<8xindex>} : () -> !tosa.shape<8>
  %1 = "tosa.const"() <{values = dense<-3.40282347E+38> : tensor<1xf32>}> : () -> tensor<1xf32>
  %2 = tosa.pad %arg0, %0, %1 : (tensor<1x3x4x2xf32>, !tosa.shape<8>, tensor<1xf32>) -> tensor<1x4x5x2xf32>
  %3 = tosa.max_pool2d %2 {kernel = array<i64: 2, 2>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x4x5x2xf32>) -> tensor<1x3x4x2xf32>
  return %3 : tensor<1x3x4x2xf32>
}

// CHECK-LABEL: @max_pool_after_relu(
// CHECK: tosa.clamp
// CHECK: tosa.max_pool2d
// LOG: @max_pool_after_relu: fuse-pad applied
func.func @max_pool_after_relu(%arg0: tensor<1x3x4x2xf32>) -> tensor<1x3x4x2xf32> {
  %0 = tosa.clamp %arg0 {max_val = 6.0 : f32, min_val = 0.0 : f32} : (tensor<1x3x4x2xf32>) -> tensor<1x3x4x2xf32>
  %1 = tosa.const_shape {values = dense<[0, 0, 1, 0, 0, 1, 0, 0]> : tensor<8xindex>} : () -> !tosa.shape<8>
  %2 = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %3 = tosa.pad %0, %1, %2 : (tensor<1x3x4x2xf32>, !tosa.shape<8>, tensor<1xf32>) -> tensor<1x4x5x2xf32>
  %4 = tosa.max_pool2d %3 {kernel = array<i64: 2, 2>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x4x5x2xf32>) -> tensor<1x3x4x2xf32>
  return %4 : tensor<1x3x4x2xf32>
}

// CHECK-LABEL: @int8_zero(
// CHECK: tosa.pad
// CHECK: tosa.conv2d
// LOG: @int8_zero: fuse-pad refused: the pad value is not known
func.func @int8_zero(%arg0: tensor<1x3x4x2xi8>) -> tensor<1x3x4x2xi32> {
  %0 = tosa.const_shape {values = dense<[0, 0, 1, 0, 0, 1, 0, 0]> : tensor<8xindex>} : () -> !tosa.shape<8>
  %1 = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %2 = tosa.pad %arg0, %0, %1 : (tensor<1x3x4x2xi8>, !tosa.shape<8>, tensor<1xi8>) -> tensor<1x4x5x2xi8>
  %3 = "tosa.const"() <{values = dense<[[[[-5, 0], [5, -1]], [[4, -2], [3, -3]]], [[[2, -4], [1, -5]], [[0, 5], [-1, 4]]]]> : tensor<2x2x2x2xi8>}> : () -> tensor<2x2x2x2xi8>
  %4 = "tosa.const"() <{values = dense<[-5, 0]> : tensor<2xi32>}> : () -> tensor<2xi32>
  %5 = "tosa.const"() <{values = dense<-7> : tensor<1xi8>}> : () -> tensor<1xi8>
  %6 = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %7 = tosa.conv2d %2, %3, %4, %5, %6 {acc_type = i32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x4x5x2xi8>, tensor<2x2x2x2xi8>, tensor<2xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x3x4x2xi32>
  return %7 : tensor<1x3x4x2xi32>
}

// CHECK-LABEL: @channels(
// CHECK: tosa.pad
// CHECK: tosa.conv2d
// LOG: @channels: fuse-pad refused: the pad extends the batch or the channels
func.func @channels(%arg0: tensor<1x3x4x2xf32>) -> tensor<1x3x4x2xf32> {
  %0 = tosa.const_shape {values = dense<[0, 0, 0, 0, 0, 0, 0, 1]> : tensor<8xindex>} : () -> !tosa.shape<8>
  %1 = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %2 = tosa.pad %arg0, %0, %1 : (tensor<1x3x4x2xf32>, !tosa.shape<8>, tensor<1xf32>) -> tensor<1x3x4x3xf32>
  %3 = "tosa.const"() <{values = dense<[[[[-1.125, 0.125, 1.375]]], [[[-0.125, 1.125, -0.375]]]]> : tensor<2x1x1x3xf32>}> : () -> tensor<2x1x1x3xf32>
  %4 = "tosa.const"() <{values = dense<[-1.125, 0.125]> : tensor<2xf32>}> : () -> tensor<2xf32>
  %5 = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %6 = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %7 = tosa.conv2d %2, %3, %4, %5, %6 {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x3x4x3xf32>, tensor<2x1x1x3xf32>, tensor<2xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x3x4x2xf32>
  return %7 : tensor<1x3x4x2xf32>
}

// CHECK-LABEL: @max_pool_zero(
// CHECK: tosa.pad
// CHECK: tosa.max_pool2d
// LOG: @max_pool_zero: fuse-pad refused: the pad value could be the maximum
func.func @max_pool_zero(%arg0: tensor<1x3x4x2xf32>) -> tensor<1x3x4x2xf32> {
  %0 = tosa.const_shape {values = dense<[0, 0, 1, 0, 0, 1, 0, 0]> : tensor<8xindex>} : () -> !tosa.shape<8>
  %1 = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %2 = tosa.pad %arg0, %0, %1 : (tensor<1x3x4x2xf32>, !tosa.shape<8>, tensor<1xf32>) -> tensor<1x4x5x2xf32>
  %3 = tosa.max_pool2d %2 {kernel = array<i64: 2, 2>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x4x5x2xf32>) -> tensor<1x3x4x2xf32>
  return %3 : tensor<1x3x4x2xf32>
}

// CHECK-LABEL: @as_wide_as_kernel(
// CHECK: tosa.pad
// CHECK: tosa.max_pool2d
// LOG: @as_wide_as_kernel: fuse-pad refused: max_pool2d pads by less
func.func @as_wide_as_kernel(%arg0: tensor<1x3x4x2xi8>) -> tensor<1x4x4x2xi8> {
  %0 = tosa.const_shape {values = dense<[0, 0, 1, 0, 0, 1, 0, 0]> : tensor<8xindex>} : () -> !tosa.shape<8>
  %1 = "tosa.const"() <{values = dense<-128> : tensor<1xi8>}> : () -> tensor<1xi8>
  %2 = tosa.pad %arg0, %0, %1 : (tensor<1x3x4x2xi8>, !tosa.shape<8>, tensor<1xi8>) -> tensor<1x4x5x2xi8>
  %3 = tosa.max_pool2d %2 {kernel = array<i64: 2, 2>, pad = array<i64: 1, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x4x5x2xi8>) -> tensor<1x4x4x2xi8>
  return %3 : tensor<1x4x4x2xi8>
}

// CHECK-LABEL: @avg_pool(
// CHECK: tosa.pad
// CHECK: tosa.avg_pool2d
// LOG: @avg_pool: fuse-pad refused: avg_pool2d leaves
func.func @avg_pool(%arg0: tensor<1x3x4x2xf32>) -> tensor<1x3x4x2xf32> {
  %0 = tosa.const_shape {values = dense<[0, 0, 1, 0, 0, 1, 0, 0]> : tensor<8xindex>} : () -> !tosa.shape<8>
  %1 = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %2 = tosa.pad %arg0, %0, %1 : (tensor<1x3x4x2xf32>, !tosa.shape<8>, tensor<1xf32>) -> tensor<1x4x5x2xf32>
  %3 = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %4 = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %5 = tosa.avg_pool2d %2, %3, %4 {acc_type = f32, kernel = array<i64: 2, 2>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x4x5x2xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x3x4x2xf32>
  return %5 : tensor<1x3x4x2xf32>
}
