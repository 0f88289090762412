// RUN: %pass(tensormorph-fuse-transpose{report=%t.json}) %s > %t.mlir
// RUN: cat %t.mlir | %check-ops
// RUN: %decisions %t.json | FileCheck %s --check-prefix=LOG
// RUN: %pass(tensormorph-fuse-transpose{fp-mode=strict report=%t.json}) %s -o /dev/null
// RUN: %decisions %t.json | FileCheck %s --check-prefix=STRICT

// CHECK-LABEL: @mean_over_pixels(
// CHECK: tosa.reshape %arg0{{.*}}-> tensor<1x12x2xf32>
// CHECK: tosa.reduce_sum{{.*}}axis = 1
// CHECK: tosa.reshape
// LOG: @mean_over_pixels: transpose-below-reduction applied
// STRICT: @mean_over_pixels: transpose-below-reduction applied
func.func @mean_over_pixels(%arg0: tensor<1x3x4x2xf32>) -> tensor<1x2x1xf32> {
  %0 = tosa.transpose %arg0 {perms = array<i32: 0, 3, 1, 2>} : (tensor<1x3x4x2xf32>) -> tensor<1x2x3x4xf32>
  %1 = tosa.const_shape {values = dense<[1, 2, 12]> : tensor<3xindex>} : () -> !tosa.shape<3>
  %2 = tosa.reshape %0, %1 : (tensor<1x2x3x4xf32>, !tosa.shape<3>) -> tensor<1x2x12xf32>
  %3 = tosa.reduce_sum %2 {axis = 2 : i32} : (tensor<1x2x12xf32>) -> tensor<1x2x1xf32>
  return %3 : tensor<1x2x1xf32>
}

// CHECK-LABEL: @dynamic_batch(
// CHECK: tosa.reshape %arg0
// CHECK: tosa.reduce_max{{.*}}axis = 1
// CHECK: tosa.reshape
// LOG: @dynamic_batch: transpose-below-reduction applied
func.func @dynamic_batch(%arg0: tensor<?x3x4x2xf32>) -> tensor<?x2x1xf32> {
  %0 = tosa.transpose %arg0 {perms = array<i32: 0, 3, 1, 2>} : (tensor<?x3x4x2xf32>) -> tensor<?x2x3x4xf32>
  %1 = tosa.const_shape {values = dense<[-1, 2, 12]> : tensor<3xindex>} : () -> !tosa.shape<3>
  %2 = tosa.reshape %0, %1 : (tensor<?x2x3x4xf32>, !tosa.shape<3>) -> tensor<?x2x12xf32>
  %3 = tosa.reduce_max %2 {axis = 2 : i32} : (tensor<?x2x12xf32>) -> tensor<?x2x1xf32>
  return %3 : tensor<?x2x1xf32>
}

// CHECK-LABEL: @argmax_of_groups(
// CHECK: tosa.reshape %arg0
// CHECK: tosa.argmax{{.*}}axis = 2
// CHECK: tosa.transpose
// LOG: @argmax_of_groups: transpose-below-reduction applied
func.func @argmax_of_groups(%arg0: tensor<3x8xf32>) -> tensor<2x3xi32> {
  %0 = tosa.transpose %arg0 {perms = array<i32: 1, 0>} : (tensor<3x8xf32>) -> tensor<8x3xf32>
  %1 = tosa.const_shape {values = dense<[2, 4, 3]> : tensor<3xindex>} : () -> !tosa.shape<3>
  %2 = tosa.reshape %0, %1 : (tensor<8x3xf32>, !tosa.shape<3>) -> tensor<2x4x3xf32>
  %3 = tosa.argmax %2 {axis = 1 : i32} : (tensor<2x4x3xf32>) -> tensor<2x3xi32>
  return %3 : tensor<2x3xi32>
}

// CHECK-LABEL: @flattens_channels_too(
// CHECK: tosa.transpose
// CHECK: tosa.reshape
// CHECK: tosa.reduce_sum
// LOG: @flattens_channels_too: transpose-below-reduction refused: the reshape mixes the axes
func.func @flattens_channels_too(%arg0: tensor<1x3x4x2xf32>) -> tensor<1x1xf32> {
  %0 = tosa.transpose %arg0 {perms = array<i32: 0, 3, 1, 2>} : (tensor<1x3x4x2xf32>) -> tensor<1x2x3x4xf32>
  %1 = tosa.const_shape {values = dense<[1, 24]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %2 = tosa.reshape %0, %1 : (tensor<1x2x3x4xf32>, !tosa.shape<2>) -> tensor<1x24xf32>
  %3 = tosa.reduce_sum %2 {axis = 1 : i32} : (tensor<1x24xf32>) -> tensor<1x1xf32>
  return %3 : tensor<1x1xf32>
}
