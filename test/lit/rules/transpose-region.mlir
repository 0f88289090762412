// RUN: %pass(tensormorph-fuse-transpose{report=%t.json}) %s > %t.mlir
// RUN: cat %t.mlir | %check-ops
// RUN: %decisions %t.json | FileCheck %s --check-prefix=LOG
// RUN: %pass(tensormorph-fuse-transpose{fp-mode=strict report=%t.json}) %s -o /dev/null
// RUN: %decisions %t.json | FileCheck %s --check-prefix=STRICT

// CHECK-LABEL: @two_inputs_two_outputs(
// CHECK: tosa.add %arg0, %arg1
// CHECK: tosa.cast
// CHECK: tosa.mul
// LOG: @two_inputs_two_outputs: transpose-region applied
// STRICT: @two_inputs_two_outputs: transpose-region applied
func.func @two_inputs_two_outputs(%arg0: tensor<1x3x4x2xf32>, %arg1: tensor<1x3x4x2xf32>) -> (tensor<1x3x4x2xf16>, tensor<1x3x4x2xf32>) {
  %0 = tosa.transpose %arg0 {perms = array<i32: 0, 3, 1, 2>} : (tensor<1x3x4x2xf32>) -> tensor<1x2x3x4xf32>
  %1 = tosa.transpose %arg1 {perms = array<i32: 0, 3, 1, 2>} : (tensor<1x3x4x2xf32>) -> tensor<1x2x3x4xf32>
  %2 = tosa.add %0, %1 : (tensor<1x2x3x4xf32>, tensor<1x2x3x4xf32>) -> tensor<1x2x3x4xf32>
  %3 = tosa.cast %2 : (tensor<1x2x3x4xf32>) -> tensor<1x2x3x4xf16>
  %4 = tosa.transpose %3 {perms = array<i32: 0, 2, 3, 1>} : (tensor<1x2x3x4xf16>) -> tensor<1x3x4x2xf16>
  %5 = "tosa.const"() <{values = dense<[[[[-1.125, 0.125, 1.375, -0.125]], [[1.125, -0.375, 0.875, -0.625]]]]> : tensor<1x2x1x4xf32>}> : () -> tensor<1x2x1x4xf32>
  %6 = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %7 = tosa.mul %2, %5, %6 : (tensor<1x2x3x4xf32>, tensor<1x2x1x4xf32>, tensor<1xi8>) -> tensor<1x2x3x4xf32>
  %8 = tosa.transpose %7 {perms = array<i32: 0, 2, 3, 1>} : (tensor<1x2x3x4xf32>) -> tensor<1x3x4x2xf32>
  return %4, %8 : tensor<1x3x4x2xf16>, tensor<1x3x4x2xf32>
}

// CHECK-LABEL: @movement(
// CHECK: tosa.slice %arg0
// CHECK: tosa.pad
// CHECK: tosa.tile
// CHECK: tosa.reverse{{.*}}axis = 3
// LOG: @movement: transpose-region applied
func.func @movement(%arg0: tensor<1x3x4x2xf32>) -> tensor<1x4x5x3xf32> {
  %0 = tosa.transpose %arg0 {perms = array<i32: 0, 3, 1, 2>} : (tensor<1x3x4x2xf32>) -> tensor<1x2x3x4xf32>
  %1 = tosa.const_shape {values = dense<[0, 0, 1, 0]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %2 = tosa.const_shape {values = dense<[1, 2, 2, 3]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %3 = tosa.slice %0, %1, %2 : (tensor<1x2x3x4xf32>, !tosa.shape<4>, !tosa.shape<4>) -> tensor<1x2x2x3xf32>
  %4 = tosa.const_shape {values = dense<[0, 0, 1, 0, 0, 0, 0, 2]> : tensor<8xindex>} : () -> !tosa.shape<8>
  %5 = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %6 = tosa.pad %3, %4, %5 : (tensor<1x2x2x3xf32>, !tosa.shape<8>, tensor<1xf32>) -> tensor<1x3x2x5xf32>
  %7 = tosa.const_shape {values = dense<[1, 1, 2, 1]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %8 = tosa.tile %6, %7 : (tensor<1x3x2x5xf32>, !tosa.shape<4>) -> tensor<1x3x4x5xf32>
  %9 = tosa.reverse %8 {axis = 1 : i32} : (tensor<1x3x4x5xf32>) -> tensor<1x3x4x5xf32>
  %10 = tosa.transpose %9 {perms = array<i32: 0, 2, 3, 1>} : (tensor<1x3x4x5xf32>) -> tensor<1x4x5x3xf32>
  return %10 : tensor<1x4x5x3xf32>
}

// CHECK-LABEL: @concat_with_constant(
// CHECK: tosa.concat %arg0{{.*}}axis = 3
// LOG: @concat_with_constant: transpose-region applied
func.func @concat_with_constant(%arg0: tensor<1x3x4x2xf32>) -> tensor<1x3x4x3xf32> {
  %0 = tosa.transpose %arg0 {perms = array<i32: 0, 3, 1, 2>} : (tensor<1x3x4x2xf32>) -> tensor<1x2x3x4xf32>
  %1 = "tosa.const"() <{values = dense<[[[[-1.125, 0.125, 1.375, -0.125], [1.125, -0.375, 0.875, -0.625], [0.625, -0.875, 0.375, -1.125]]]]> : tensor<1x1x3x4xf32>}> : () -> tensor<1x1x3x4xf32>
  %2 = tosa.concat %0, %1 {axis = 1 : i32} : (tensor<1x2x3x4xf32>, tensor<1x1x3x4xf32>) -> tensor<1x3x3x4xf32>
  %3 = tosa.transpose %2 {perms = array<i32: 0, 2, 3, 1>} : (tensor<1x3x3x4xf32>) -> tensor<1x3x4x3xf32>
  return %3 : tensor<1x3x4x3xf32>
}

// CHECK-LABEL: @sinks_below_reduction(
// CHECK: tosa.reduce_max %arg0 {axis = 1
// CHECK: tosa.transpose
// LOG: @sinks_below_reduction: transpose-region applied
func.func @sinks_below_reduction(%arg0: tensor<1x3x4x2xf32>) -> tensor<1x2x1x4xf32> {
  %0 = tosa.transpose %arg0 {perms = array<i32: 0, 3, 1, 2>} : (tensor<1x3x4x2xf32>) -> tensor<1x2x3x4xf32>
  %1 = tosa.reduce_max %0 {axis = 2 : i32} : (tensor<1x2x3x4xf32>) -> tensor<1x2x1x4xf32>
  return %1 : tensor<1x2x1x4xf32>
}

// CHECK-LABEL: @argmax(
// CHECK: tosa.argmax %arg0 {axis = 3
// LOG: @argmax: transpose-region applied
func.func @argmax(%arg0: tensor<1x3x4x2xf32>) -> tensor<1x3x4xi32> {
  %0 = tosa.transpose %arg0 {perms = array<i32: 0, 3, 1, 2>} : (tensor<1x3x4x2xf32>) -> tensor<1x2x3x4xf32>
  %1 = tosa.argmax %0 {axis = 1 : i32} : (tensor<1x2x3x4xf32>) -> tensor<1x3x4xi32>
  return %1 : tensor<1x3x4xi32>
}

// CHECK-LABEL: @argmax_leaves_a_transpose(
// CHECK: tosa.argmax %arg0 {axis = 1
// CHECK: tosa.transpose
// LOG: @argmax_leaves_a_transpose: transpose-region applied
func.func @argmax_leaves_a_transpose(%arg0: tensor<1x3x4x2xf32>) -> tensor<1x2x4xi32> {
  %0 = tosa.transpose %arg0 {perms = array<i32: 0, 3, 1, 2>} : (tensor<1x3x4x2xf32>) -> tensor<1x2x3x4xf32>
  %1 = tosa.argmax %0 {axis = 2 : i32} : (tensor<1x2x3x4xf32>) -> tensor<1x2x4xi32>
  return %1 : tensor<1x2x4xi32>
}

// CHECK-LABEL: @rises_above_tile(
// CHECK: tosa.transpose %arg0
// CHECK: tosa.tile
// LOG: @rises_above_tile: transpose-region applied
func.func @rises_above_tile(%arg0: tensor<2x3xf32>) -> tensor<6x4xf32> {
  %0 = tosa.const_shape {values = dense<2> : tensor<2xindex>} : () -> !tosa.shape<2>
  %1 = tosa.tile %arg0, %0 : (tensor<2x3xf32>, !tosa.shape<2>) -> tensor<4x6xf32>
  %2 = tosa.transpose %1 {perms = array<i32: 1, 0>} : (tensor<4x6xf32>) -> tensor<6x4xf32>
  return %2 : tensor<6x4xf32>
}

// CHECK-LABEL: @stops_at_the_narrowest_tensor(
// CHECK: tosa.slice %arg0
// CHECK: tosa.transpose
// CHECK: tosa.tile
// LOG: @stops_at_the_narrowest_tensor: transpose-region applied
func.func @stops_at_the_narrowest_tensor(%arg0: tensor<4x6xf32>) -> tensor<12x8xf32> {
  %0 = tosa.transpose %arg0 {perms = array<i32: 1, 0>} : (tensor<4x6xf32>) -> tensor<6x4xf32>
  %1 = tosa.const_shape {values = dense<0> : tensor<2xindex>} : () -> !tosa.shape<2>
  %2 = tosa.const_shape {values = dense<[3, 2]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %3 = tosa.slice %0, %1, %2 : (tensor<6x4xf32>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<3x2xf32>
  %4 = tosa.const_shape {values = dense<4> : tensor<2xindex>} : () -> !tosa.shape<2>
  %5 = tosa.tile %3, %4 : (tensor<3x2xf32>, !tosa.shape<2>) -> tensor<12x8xf32>
  return %5 : tensor<12x8xf32>
}

// CHECK-LABEL: @squeeze_and_excite(
// CHECK: tosa.reduce_sum %arg0
// CHECK: tosa.reduce_sum
// CHECK: tosa.conv2d
// CHECK: tosa.sigmoid
// CHECK: tosa.mul %arg0
// LOG: @squeeze_and_excite: transpose-region applied
func.func @squeeze_and_excite(%arg0: tensor<1x3x4x2xf32>) -> tensor<1x3x4x2xf32> {
  %0 = tosa.transpose %arg0 {perms = array<i32: 0, 3, 1, 2>} : (tensor<1x3x4x2xf32>) -> tensor<1x2x3x4xf32>
  %1 = tosa.reduce_sum %0 {axis = 2 : i32} : (tensor<1x2x3x4xf32>) -> tensor<1x2x1x4xf32>
  %2 = tosa.reduce_sum %1 {axis = 3 : i32} : (tensor<1x2x1x4xf32>) -> tensor<1x2x1x1xf32>
  %3 = tosa.transpose %2 {perms = array<i32: 0, 2, 3, 1>} : (tensor<1x2x1x1xf32>) -> tensor<1x1x1x2xf32>
  %4 = "tosa.const"() <{values = dense<[[[[-1.125, 0.125]]], [[[1.375, -0.125]]]]> : tensor<2x1x1x2xf32>}> : () -> tensor<2x1x1x2xf32>
  %5 = "tosa.const"() <{values = dense<[-1.125, 0.125]> : tensor<2xf32>}> : () -> tensor<2xf32>
  %6 = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %7 = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %8 = tosa.conv2d %3, %4, %5, %6, %7 {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x1x1x2xf32>, tensor<2x1x1x2xf32>, tensor<2xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x1x1x2xf32>
  %9 = tosa.transpose %8 {perms = array<i32: 0, 3, 1, 2>} : (tensor<1x1x1x2xf32>) -> tensor<1x2x1x1xf32>
  %10 = tosa.sigmoid %9 : (tensor<1x2x1x1xf32>) -> tensor<1x2x1x1xf32>
  %11 = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %12 = tosa.mul %0, %10, %11 : (tensor<1x2x3x4xf32>, tensor<1x2x1x1xf32>, tensor<1xi8>) -> tensor<1x2x3x4xf32>
  %13 = tosa.transpose %12 {perms = array<i32: 0, 2, 3, 1>} : (tensor<1x2x3x4xf32>) -> tensor<1x3x4x2xf32>
  return %13 : tensor<1x3x4x2xf32>
}

// CHECK-LABEL: @channel_shuffle(
// CHECK: tosa.concat %arg0, %arg1
// CHECK: tosa.reshape
// CHECK: tosa.transpose
// CHECK: tosa.reshape
// CHECK: tosa.slice
// LOG: @channel_shuffle: transpose-region applied
func.func @channel_shuffle(%arg0: tensor<1x2x3x2xf32>, %arg1: tensor<1x2x3x2xf32>) -> tensor<1x2x3x2xf32> {
  %0 = tosa.transpose %arg0 {perms = array<i32: 0, 3, 1, 2>} : (tensor<1x2x3x2xf32>) -> tensor<1x2x2x3xf32>
  %1 = tosa.transpose %arg1 {perms = array<i32: 0, 3, 1, 2>} : (tensor<1x2x3x2xf32>) -> tensor<1x2x2x3xf32>
  %2 = tosa.concat %0, %1 {axis = 1 : i32} : (tensor<1x2x2x3xf32>, tensor<1x2x2x3xf32>) -> tensor<1x4x2x3xf32>
  %3 = tosa.const_shape {values = dense<[1, 2, 2, 2, 3]> : tensor<5xindex>} : () -> !tosa.shape<5>
  %4 = tosa.reshape %2, %3 : (tensor<1x4x2x3xf32>, !tosa.shape<5>) -> tensor<1x2x2x2x3xf32>
  %5 = tosa.transpose %4 {perms = array<i32: 0, 2, 1, 3, 4>} : (tensor<1x2x2x2x3xf32>) -> tensor<1x2x2x2x3xf32>
  %6 = tosa.const_shape {values = dense<[1, 4, 2, 3]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %7 = tosa.reshape %5, %6 : (tensor<1x2x2x2x3xf32>, !tosa.shape<4>) -> tensor<1x4x2x3xf32>
  %8 = tosa.const_shape {values = dense<[0, 2, 0, 0]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %9 = tosa.const_shape {values = dense<[1, 2, 2, 3]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %10 = tosa.slice %7, %8, %9 : (tensor<1x4x2x3xf32>, !tosa.shape<4>, !tosa.shape<4>) -> tensor<1x2x2x3xf32>
  %11 = tosa.transpose %10 {perms = array<i32: 0, 2, 3, 1>} : (tensor<1x2x2x3xf32>) -> tensor<1x2x3x2xf32>
  return %11 : tensor<1x2x3x2xf32>
}

// CHECK-LABEL: @expanded_vector(
// CHECK: tosa.reshape %arg1{{.*}}-> tensor<1x1x1x2xf32>
// CHECK: tosa.add %arg0
// LOG: @expanded_vector: transpose-region applied
func.func @expanded_vector(%arg0: tensor<1x3x4x2xf32>, %arg1: tensor<2xf32>) -> tensor<1x3x4x2xf32> {
  %0 = tosa.transpose %arg0 {perms = array<i32: 0, 3, 1, 2>} : (tensor<1x3x4x2xf32>) -> tensor<1x2x3x4xf32>
  %1 = tosa.const_shape {values = dense<[1, 2, 1, 1]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %2 = tosa.reshape %arg1, %1 : (tensor<2xf32>, !tosa.shape<4>) -> tensor<1x2x1x1xf32>
  %3 = tosa.add %0, %2 : (tensor<1x2x3x4xf32>, tensor<1x2x1x1xf32>) -> tensor<1x2x3x4xf32>
  %4 = tosa.transpose %3 {perms = array<i32: 0, 2, 3, 1>} : (tensor<1x2x3x4xf32>) -> tensor<1x3x4x2xf32>
  return %4 : tensor<1x3x4x2xf32>
}

// CHECK-LABEL: @dynamic_batch(
// CHECK: tosa.tanh %arg0
// LOG: @dynamic_batch: transpose-region applied
func.func @dynamic_batch(%arg0: tensor<?x3x4x2xf32>) -> tensor<?x3x4x2xf32> {
  %0 = tosa.transpose %arg0 {perms = array<i32: 0, 3, 1, 2>} : (tensor<?x3x4x2xf32>) -> tensor<?x2x3x4xf32>
  %1 = tosa.tanh %0 : (tensor<?x2x3x4xf32>) -> tensor<?x2x3x4xf32>
  %2 = tosa.transpose %1 {perms = array<i32: 0, 2, 3, 1>} : (tensor<?x2x3x4xf32>) -> tensor<?x3x4x2xf32>
  return %2 : tensor<?x3x4x2xf32>
}

// CHECK-LABEL: @nothing_to_gain(
// CHECK: tosa.transpose
// CHECK: tosa.exp
// LOG: @nothing_to_gain: transpose-region refused: no other place
func.func @nothing_to_gain(%arg0: tensor<2x3xf32>) -> tensor<3x2xf32> {
  %0 = tosa.transpose %arg0 {perms = array<i32: 1, 0>} : (tensor<2x3xf32>) -> tensor<3x2xf32>
  %1 = tosa.exp %0 : (tensor<3x2xf32>) -> tensor<3x2xf32>
  return %1 : tensor<3x2xf32>
}

// CHECK-LABEL: @per_channel_rescale(
// CHECK: tosa.transpose
// CHECK: tosa.rescale
// CHECK: tosa.transpose
func.func @per_channel_rescale(%arg0: tensor<2x3xi8>) -> tensor<2x3xi8> {
  %0 = tosa.transpose %arg0 {perms = array<i32: 1, 0>} : (tensor<2x3xi8>) -> tensor<3x2xi8>
  %1 = "tosa.const"() <{values = dense<[1073741824, 536870912]> : tensor<2xi32>}> : () -> tensor<2xi32>
  %2 = "tosa.const"() <{values = dense<31> : tensor<2xi8>}> : () -> tensor<2xi8>
  %3 = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %4 = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %5 = tosa.rescale %0, %1, %2, %3, %4 {input_unsigned = false, output_unsigned = false, per_channel = true, rounding_mode = SINGLE_ROUND, scale32 = true} : (tensor<3x2xi8>, tensor<2xi32>, tensor<2xi8>, tensor<1xi8>, tensor<1xi8>) -> tensor<3x2xi8>
  %6 = tosa.transpose %5 {perms = array<i32: 1, 0>} : (tensor<3x2xi8>) -> tensor<2x3xi8>
  return %6 : tensor<2x3xi8>
}
