// RUN: %pass(tensormorph-sink-concat{report=%t.json}) %s > %t.mlir
// RUN: cat %t.mlir | %check-ops
// RUN: %decisions %t.json | FileCheck %s --check-prefix=LOG
// RUN: FileCheck %s --check-prefix=VALUE < %t.mlir
// RUN: %pass(tensormorph-sink-concat{fp-mode=strict report=%t.json}) %s -o /dev/null
// RUN: %decisions %t.json | FileCheck %s --check-prefix=STRICT

// CHECK-LABEL: @repeats(
// CHECK: tosa.concat %arg0, %arg1
// CHECK: tosa.tanh
// CHECK: tosa.cast
// LOG: @repeats: sink-concat applied
// STRICT: @repeats: sink-concat applied
func.func @repeats(%arg0: tensor<2x3xf32>, %arg1: tensor<1x3xf32>) -> tensor<3x3xf16> {
  %0 = tosa.tanh %arg0 : (tensor<2x3xf32>) -> tensor<2x3xf32>
  %1 = tosa.cast %0 : (tensor<2x3xf32>) -> tensor<2x3xf16>
  %2 = tosa.tanh %arg1 : (tensor<1x3xf32>) -> tensor<1x3xf32>
  %3 = tosa.cast %2 : (tensor<1x3xf32>) -> tensor<1x3xf16>
  %4 = tosa.concat %1, %3 {axis = 0 : i32} : (tensor<2x3xf16>, tensor<1x3xf16>) -> tensor<3x3xf16>
  return %4 : tensor<3x3xf16>
}

// CHECK-LABEL: @shared_constant(
// CHECK: tosa.concat %arg0, %arg1
// CHECK: tosa.mul
// LOG: @shared_constant: sink-concat applied
func.func @shared_constant(%arg0: tensor<2x3xf32>, %arg1: tensor<1x3xf32>) -> tensor<3x3xf32> {
  %0 = "tosa.const"() <{values = dense<[[1.0, 2.0, 3.0]]> : tensor<1x3xf32>}> : () -> tensor<1x3xf32>
  %1 = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %2 = tosa.mul %arg0, %0, %1 : (tensor<2x3xf32>, tensor<1x3xf32>, tensor<1xi8>) -> tensor<2x3xf32>
  %3 = "tosa.const"() <{values = dense<[[1.0, 2.0, 3.0]]> : tensor<1x3xf32>}> : () -> tensor<1x3xf32>
  %4 = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %5 = tosa.mul %arg1, %3, %4 : (tensor<1x3xf32>, tensor<1x3xf32>, tensor<1xi8>) -> tensor<1x3xf32>
  %6 = tosa.concat %2, %5 {axis = 0 : i32} : (tensor<2x3xf32>, tensor<1x3xf32>) -> tensor<3x3xf32>
  return %6 : tensor<3x3xf32>
}

// CHECK-LABEL: @constants_are_spread(
// CHECK: tosa.concat %arg0, %arg1
// CHECK: tosa.add
// VALUE-LABEL: @constants_are_spread(
// VALUE{LITERAL}: dense<[[1.000000e+00], [1.000000e+00], [2.000000e+00]]> : tensor<3x1xf32>
// LOG: @constants_are_spread: sink-concat applied
func.func @constants_are_spread(%arg0: tensor<2x3xf32>, %arg1: tensor<1x3xf32>) -> tensor<3x3xf32> {
  %0 = "tosa.const"() <{values = dense<1.0> : tensor<1x1xf32>}> : () -> tensor<1x1xf32>
  %1 = tosa.add %arg0, %0 : (tensor<2x3xf32>, tensor<1x1xf32>) -> tensor<2x3xf32>
  %2 = "tosa.const"() <{values = dense<2.0> : tensor<1x1xf32>}> : () -> tensor<1x1xf32>
  %3 = tosa.add %arg1, %2 : (tensor<1x3xf32>, tensor<1x1xf32>) -> tensor<1x3xf32>
  %4 = tosa.concat %1, %3 {axis = 0 : i32} : (tensor<2x3xf32>, tensor<1x3xf32>) -> tensor<3x3xf32>
  return %4 : tensor<3x3xf32>
}

// CHECK-LABEL: @select(
// CHECK: tosa.concat %arg1, %arg3
// CHECK: tosa.concat %arg0, %arg2
// CHECK: tosa.select
// LOG: @select: sink-concat applied
func.func @select(%arg0: tensor<2x3xf32>, %arg1: tensor<2x3xi1>, %arg2: tensor<1x3xf32>, %arg3: tensor<1x3xi1>) -> tensor<3x3xf32> {
  %0 = "tosa.const"() <{values = dense<0.0> : tensor<1x1xf32>}> : () -> tensor<1x1xf32>
  %1 = tosa.select %arg1, %arg0, %0 : (tensor<2x3xi1>, tensor<2x3xf32>, tensor<1x1xf32>) -> tensor<2x3xf32>
  %2 = "tosa.const"() <{values = dense<0.0> : tensor<1x1xf32>}> : () -> tensor<1x1xf32>
  %3 = tosa.select %arg3, %arg2, %2 : (tensor<1x3xi1>, tensor<1x3xf32>, tensor<1x1xf32>) -> tensor<1x3xf32>
  %4 = tosa.concat %1, %3 {axis = 0 : i32} : (tensor<2x3xf32>, tensor<1x3xf32>) -> tensor<3x3xf32>
  return %4 : tensor<3x3xf32>
}

// CHECK-LABEL: @per_channel_rescale(
// CHECK: tosa.concat %arg0, %arg1
// CHECK: tosa.rescale
// VALUE-LABEL: @per_channel_rescale(
// VALUE: dense<[30, 31, 32, 31]> : tensor<4xi8>
// LOG: @per_channel_rescale: sink-concat applied
func.func @per_channel_rescale(%arg0: tensor<2x2xi8>, %arg1: tensor<2x2xi8>) -> tensor<2x4xi8> {
  %0 = "tosa.const"() <{values = dense<[1073741824, 536870912]> : tensor<2xi32>}> : () -> tensor<2xi32>
  %1 = "tosa.const"() <{values = dense<[30, 31]> : tensor<2xi8>}> : () -> tensor<2xi8>
  %2 = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %3 = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %4 = tosa.rescale %arg0, %0, %1, %2, %3 {input_unsigned = false, output_unsigned = false, per_channel = true, rounding_mode = SINGLE_ROUND, scale32 = true} : (tensor<2x2xi8>, tensor<2xi32>, tensor<2xi8>, tensor<1xi8>, tensor<1xi8>) -> tensor<2x2xi8>
  %5 = "tosa.const"() <{values = dense<[1073741824, 536870912]> : tensor<2xi32>}> : () -> tensor<2xi32>
  %6 = "tosa.const"() <{values = dense<[32, 31]> : tensor<2xi8>}> : () -> tensor<2xi8>
  %7 = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %8 = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %9 = tosa.rescale %arg1, %5, %6, %7, %8 {input_unsigned = false, output_unsigned = false, per_channel = true, rounding_mode = SINGLE_ROUND, scale32 = true} : (tensor<2x2xi8>, tensor<2xi32>, tensor<2xi8>, tensor<1xi8>, tensor<1xi8>) -> tensor<2x2xi8>
  %10 = tosa.concat %4, %9 {axis = 1 : i32} : (tensor<2x2xi8>, tensor<2x2xi8>) -> tensor<2x4xi8>
  return %10 : tensor<2x4xi8>
}

// CHECK-LABEL: @transpose(
// CHECK: tosa.concat %arg0, %arg1 {axis = 0
// CHECK: tosa.transpose
// LOG: @transpose: sink-concat applied
func.func @transpose(%arg0: tensor<2x3xf32>, %arg1: tensor<1x3xf32>) -> tensor<3x3xf32> {
  %0 = tosa.transpose %arg0 {perms = array<i32: 1, 0>} : (tensor<2x3xf32>) -> tensor<3x2xf32>
  %1 = tosa.transpose %arg1 {perms = array<i32: 1, 0>} : (tensor<1x3xf32>) -> tensor<3x1xf32>
  %2 = tosa.concat %0, %1 {axis = 1 : i32} : (tensor<3x2xf32>, tensor<3x1xf32>) -> tensor<3x3xf32>
  return %2 : tensor<3x3xf32>
}

// CHECK-LABEL: @reduction(
// CHECK: tosa.concat %arg0, %arg1
// CHECK: tosa.reduce_max
// LOG: @reduction: sink-concat applied
func.func @reduction(%arg0: tensor<2x3xf32>, %arg1: tensor<1x3xf32>) -> tensor<3x1xf32> {
  %0 = tosa.reduce_max %arg0 {axis = 1 : i32} : (tensor<2x3xf32>) -> tensor<2x1xf32>
  %1 = tosa.reduce_max %arg1 {axis = 1 : i32} : (tensor<1x3xf32>) -> tensor<1x1xf32>
  %2 = tosa.concat %0, %1 {axis = 0 : i32} : (tensor<2x1xf32>, tensor<1x1xf32>) -> tensor<3x1xf32>
  return %2 : tensor<3x1xf32>
}

// CHECK-LABEL: @argmax(
// CHECK: tosa.concat %arg0, %arg1 {axis = 1
// CHECK: tosa.argmax
// LOG: @argmax: sink-concat applied
func.func @argmax(%arg0: tensor<3x2xf32>, %arg1: tensor<3x1xf32>) -> tensor<3xi32> {
  %0 = tosa.argmax %arg0 {axis = 0 : i32} : (tensor<3x2xf32>) -> tensor<2xi32>
  %1 = tosa.argmax %arg1 {axis = 0 : i32} : (tensor<3x1xf32>) -> tensor<1xi32>
  %2 = tosa.concat %0, %1 {axis = 0 : i32} : (tensor<2xi32>, tensor<1xi32>) -> tensor<3xi32>
  return %2 : tensor<3xi32>
}

// CHECK-LABEL: @unit_axis_added(
// CHECK: tosa.concat %arg0, %arg1 {axis = 0
// CHECK: tosa.reshape
// LOG: @unit_axis_added: sink-concat applied
func.func @unit_axis_added(%arg0: tensor<2x3xf32>, %arg1: tensor<1x3xf32>) -> tensor<1x3x3xf32> {
  %0 = tosa.const_shape {values = dense<[1, 2, 3]> : tensor<3xindex>} : () -> !tosa.shape<3>
  %1 = tosa.reshape %arg0, %0 : (tensor<2x3xf32>, !tosa.shape<3>) -> tensor<1x2x3xf32>
  %2 = tosa.const_shape {values = dense<[1, 1, 3]> : tensor<3xindex>} : () -> !tosa.shape<3>
  %3 = tosa.reshape %arg1, %2 : (tensor<1x3xf32>, !tosa.shape<3>) -> tensor<1x1x3xf32>
  %4 = tosa.concat %1, %3 {axis = 1 : i32} : (tensor<1x2x3xf32>, tensor<1x1x3xf32>) -> tensor<1x3x3xf32>
  return %4 : tensor<1x3x3xf32>
}

// CHECK-LABEL: @batched_matmul(
// CHECK: tosa.concat %arg0, %arg2
// CHECK: tosa.reshape
// CHECK: tosa.concat %arg1, %arg3
// CHECK: tosa.matmul
// CHECK: tosa.reshape
// LOG: @batched_matmul: sink-concat applied
func.func @batched_matmul(%arg0: tensor<2x3xf32>, %arg1: tensor<1x3x2xf32>, %arg2: tensor<2x3xf32>, %arg3: tensor<1x3x2xf32>) -> tensor<4x2xf32> {
  %0 = tosa.const_shape {values = dense<[1, 2, 3]> : tensor<3xindex>} : () -> !tosa.shape<3>
  %1 = tosa.reshape %arg0, %0 : (tensor<2x3xf32>, !tosa.shape<3>) -> tensor<1x2x3xf32>
  %2 = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %3 = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %4 = tosa.matmul %1, %arg1, %2, %3 : (tensor<1x2x3xf32>, tensor<1x3x2xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x2x2xf32>
  %5 = tosa.const_shape {values = dense<2> : tensor<2xindex>} : () -> !tosa.shape<2>
  %6 = tosa.reshape %4, %5 : (tensor<1x2x2xf32>, !tosa.shape<2>) -> tensor<2x2xf32>
  %7 = tosa.const_shape {values = dense<[1, 2, 3]> : tensor<3xindex>} : () -> !tosa.shape<3>
  %8 = tosa.reshape %arg2, %7 : (tensor<2x3xf32>, !tosa.shape<3>) -> tensor<1x2x3xf32>
  %9 = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %10 = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %11 = tosa.matmul %8, %arg3, %9, %10 : (tensor<1x2x3xf32>, tensor<1x3x2xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x2x2xf32>
  %12 = tosa.const_shape {values = dense<2> : tensor<2xindex>} : () -> !tosa.shape<2>
  %13 = tosa.reshape %11, %12 : (tensor<1x2x2xf32>, !tosa.shape<2>) -> tensor<2x2xf32>
  %14 = tosa.concat %6, %13 {axis = 0 : i32} : (tensor<2x2xf32>, tensor<2x2xf32>) -> tensor<4x2xf32>
  return %14 : tensor<4x2xf32>
}

// CHECK-LABEL: @matmul_columns(
// CHECK: tosa.matmul %arg0
// LOG: @matmul_columns: sink-concat applied
func.func @matmul_columns(%arg0: tensor<1x2x2xf32>) -> tensor<1x2x3xf32> {
  %0 = "tosa.const"() <{values = dense<[[[-1.125], [0.125]]]> : tensor<1x2x1xf32>}> : () -> tensor<1x2x1xf32>
  %1 = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %2 = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %3 = tosa.matmul %arg0, %0, %1, %2 : (tensor<1x2x2xf32>, tensor<1x2x1xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x2x1xf32>
  %4 = "tosa.const"() <{values = dense<[[[-1.125, 0.125], [1.375, -0.125]]]> : tensor<1x2x2xf32>}> : () -> tensor<1x2x2xf32>
  %5 = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %6 = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %7 = tosa.matmul %arg0, %4, %5, %6 : (tensor<1x2x2xf32>, tensor<1x2x2xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x2x2xf32>
  %8 = tosa.concat %3, %7 {axis = 2 : i32} : (tensor<1x2x1xf32>, tensor<1x2x2xf32>) -> tensor<1x2x3xf32>
  return %8 : tensor<1x2x3xf32>
}

// CHECK-LABEL: @along_own_axis(
// CHECK: tosa.reduce_sum
// CHECK: tosa.reduce_sum
// CHECK: tosa.concat
// LOG: @along_own_axis: sink-concat refused: the op works along the concat axis
func.func @along_own_axis(%arg0: tensor<2x3xf32>, %arg1: tensor<1x3xf32>) -> tensor<2x3xf32> {
  %0 = tosa.reduce_sum %arg0 {axis = 0 : i32} : (tensor<2x3xf32>) -> tensor<1x3xf32>
  %1 = tosa.reduce_sum %arg1 {axis = 0 : i32} : (tensor<1x3xf32>) -> tensor<1x3xf32>
  %2 = tosa.concat %0, %1 {axis = 0 : i32} : (tensor<1x3xf32>, tensor<1x3xf32>) -> tensor<2x3xf32>
  return %2 : tensor<2x3xf32>
}

// CHECK-LABEL: @reshape_regroups(
// CHECK: tosa.reshape
// CHECK: tosa.reshape
// CHECK: tosa.concat
// LOG: @reshape_regroups: sink-concat refused: the reshapes do not keep
func.func @reshape_regroups(%arg0: tensor<2x3xf32>, %arg1: tensor<2x3xf32>) -> tensor<3x4xf32> {
  %0 = tosa.const_shape {values = dense<[3, 2]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %1 = tosa.reshape %arg0, %0 : (tensor<2x3xf32>, !tosa.shape<2>) -> tensor<3x2xf32>
  %2 = tosa.const_shape {values = dense<[3, 2]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %3 = tosa.reshape %arg1, %2 : (tensor<2x3xf32>, !tosa.shape<2>) -> tensor<3x2xf32>
  %4 = tosa.concat %1, %3 {axis = 1 : i32} : (tensor<3x2xf32>, tensor<3x2xf32>) -> tensor<3x4xf32>
  return %4 : tensor<3x4xf32>
}

// CHECK-LABEL: @dynamic_inner_size(
// CHECK: tosa.reshape
// CHECK: tosa.reshape
// CHECK: tosa.concat
// LOG: @dynamic_inner_size: sink-concat refused: the reshapes do not keep
func.func @dynamic_inner_size(%arg0: tensor<1x?x4xf32>, %arg1: tensor<1x?x4xf32>) -> tensor<?x4xf32> {
  %0 = tosa.const_shape {values = dense<[-1, 4]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %1 = tosa.reshape %arg0, %0 : (tensor<1x?x4xf32>, !tosa.shape<2>) -> tensor<?x4xf32>
  %2 = tosa.const_shape {values = dense<[-1, 4]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %3 = tosa.reshape %arg1, %2 : (tensor<1x?x4xf32>, !tosa.shape<2>) -> tensor<?x4xf32>
  %4 = tosa.concat %1, %3 {axis = 0 : i32} : (tensor<?x4xf32>, tensor<?x4xf32>) -> tensor<?x4xf32>
  return %4 : tensor<?x4xf32>
}

// CHECK-LABEL: @int16_operands(
// CHECK: tosa.cast
// CHECK: tosa.cast
// CHECK: tosa.concat
// LOG: @int16_operands: sink-concat refused: a concat of the operands' type needs
func.func @int16_operands(%arg0: tensor<2x3xi16>, %arg1: tensor<1x3xi16>) -> tensor<3x3xi32> {
  %0 = tosa.cast %arg0 : (tensor<2x3xi16>) -> tensor<2x3xi32>
  %1 = tosa.cast %arg1 : (tensor<1x3xi16>) -> tensor<1x3xi32>
  %2 = tosa.concat %0, %1 {axis = 0 : i32} : (tensor<2x3xi32>, tensor<1x3xi32>) -> tensor<3x3xi32>
  return %2 : tensor<3x3xi32>
}

// CHECK-LABEL: @other_bounds(
// CHECK: tosa.clamp
// CHECK: tosa.clamp
// CHECK: tosa.concat
// LOG: @other_bounds: sink-concat refused: the branches differ in their attributes
func.func @other_bounds(%arg0: tensor<2x3xf32>, %arg1: tensor<2x3xf32>) -> tensor<4x3xf32> {
  %0 = tosa.clamp %arg0 {max_val = 1.0 : f32, min_val = 0.0 : f32} : (tensor<2x3xf32>) -> tensor<2x3xf32>
  %1 = tosa.clamp %arg1 {max_val = 6.0 : f32, min_val = 0.0 : f32} : (tensor<2x3xf32>) -> tensor<2x3xf32>
  %2 = tosa.concat %0, %1 {axis = 0 : i32} : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<4x3xf32>
  return %2 : tensor<4x3xf32>
}

// CHECK-LABEL: @other_shifts(
// CHECK: tosa.mul
// CHECK: tosa.mul
// CHECK: tosa.concat
// LOG: @other_shifts: sink-concat refused: the branches differ in an operand
func.func @other_shifts(%arg0: tensor<2x3xi32>, %arg1: tensor<2x3xi32>) -> tensor<4x3xi32> {
  %0 = "tosa.const"() <{values = dense<3> : tensor<1x1xi32>}> : () -> tensor<1x1xi32>
  %1 = "tosa.const"() <{values = dense<1> : tensor<1xi8>}> : () -> tensor<1xi8>
  %2 = tosa.mul %arg0, %0, %1 : (tensor<2x3xi32>, tensor<1x1xi32>, tensor<1xi8>) -> tensor<2x3xi32>
  %3 = "tosa.const"() <{values = dense<3> : tensor<1x1xi32>}> : () -> tensor<1x1xi32>
  %4 = "tosa.const"() <{values = dense<2> : tensor<1xi8>}> : () -> tensor<1xi8>
  %5 = tosa.mul %arg1, %3, %4 : (tensor<2x3xi32>, tensor<1x1xi32>, tensor<1xi8>) -> tensor<2x3xi32>
  %6 = tosa.concat %2, %5 {axis = 0 : i32} : (tensor<2x3xi32>, tensor<2x3xi32>) -> tensor<4x3xi32>
  return %6 : tensor<4x3xi32>
}

// CHECK-LABEL: @branch_also_returned(
// CHECK: tosa.exp
// CHECK: tosa.exp
// CHECK: tosa.concat
// LOG: @branch_also_returned: sink-concat refused: a branch has other users
func.func @branch_also_returned(%arg0: tensor<2x3xf32>, %arg1: tensor<2x3xf32>) -> (tensor<2x3xf32>, tensor<4x3xf32>) {
  %0 = tosa.exp %arg0 : (tensor<2x3xf32>) -> tensor<2x3xf32>
  %1 = tosa.exp %arg1 : (tensor<2x3xf32>) -> tensor<2x3xf32>
  %2 = tosa.concat %0, %1 {axis = 0 : i32} : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<4x3xf32>
  return %0, %2 : tensor<2x3xf32>, tensor<4x3xf32>
}

// CHECK-LABEL: @activation_of_a_convolution(
// CHECK: tosa.conv2d
// CHECK: tosa.clamp
// CHECK: tosa.conv2d
// CHECK: tosa.clamp
// CHECK: tosa.concat
// LOG: @activation_of_a_convolution: sink-concat refused: a branch belongs with the anchor
func.func @activation_of_a_convolution(%arg0: tensor<1x3x4x2xf32>, %arg1: tensor<1x3x4x2xf32>) -> tensor<1x3x4x4xf32> {
  %0 = "tosa.const"() <{values = dense<[[[[-1.125, 0.125]]], [[[1.375, -0.125]]]]> : tensor<2x1x1x2xf32>}> : () -> tensor<2x1x1x2xf32>
  %1 = "tosa.const"() <{values = dense<[-1.125, 0.125]> : tensor<2xf32>}> : () -> tensor<2xf32>
  %2 = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %3 = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %4 = tosa.conv2d %arg0, %0, %1, %2, %3 {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x3x4x2xf32>, tensor<2x1x1x2xf32>, tensor<2xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x3x4x2xf32>
  %5 = tosa.clamp %4 {max_val = 6.0 : f32, min_val = 0.0 : f32} : (tensor<1x3x4x2xf32>) -> tensor<1x3x4x2xf32>
  %6 = "tosa.const"() <{values = dense<[[[[-1.125, 0.125]]], [[[1.375, -0.125]]]]> : tensor<2x1x1x2xf32>}> : () -> tensor<2x1x1x2xf32>
  %7 = "tosa.const"() <{values = dense<[-1.125, 0.125]> : tensor<2xf32>}> : () -> tensor<2xf32>
  %8 = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %9 = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %10 = tosa.conv2d %arg1, %6, %7, %8, %9 {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x3x4x2xf32>, tensor<2x1x1x2xf32>, tensor<2xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x3x4x2xf32>
  %11 = tosa.clamp %10 {max_val = 6.0 : f32, min_val = 0.0 : f32} : (tensor<1x3x4x2xf32>) -> tensor<1x3x4x2xf32>
  %12 = tosa.concat %5, %11 {axis = 3 : i32} : (tensor<1x3x4x2xf32>, tensor<1x3x4x2xf32>) -> tensor<1x3x4x4xf32>
  return %12 : tensor<1x3x4x4xf32>
}
