// RUN: %pass(tosa-opt{report=%t.json}) %s | FileCheck %s
// RUN: %decisions %t.json | FileCheck %s --check-prefix=LOG

// CHECK-LABEL: @from_a_blob(
// CHECK-NEXT{LITERAL}: dense<[[1, 3], [2, 4]]>
func.func @from_a_blob() -> tensor<2x2xi8> {
  %0 = arith.constant dense_resource<four.bytes> : tensor<2x2xi8>
  %1 = tosa.transpose %0 {perms = array<i32: 1, 0>} : (tensor<2x2xi8>) -> tensor<2x2xi8>
  return %1 : tensor<2x2xi8>
}

// LOG: @short_blob: fold-movement refused: a constant is elided, too short or quantized
func.func @short_blob() -> tensor<3x2xi8> {
  %0 = "tosa.const"() <{values = dense_resource<four.bytes> : tensor<2x3xi8>}> : () -> tensor<2x3xi8>
  %1 = tosa.transpose %0 {perms = array<i32: 1, 0>} : (tensor<2x3xi8>) -> tensor<3x2xi8>
  return %1 : tensor<3x2xi8>
}

// LOG: @elided: fold-elementwise refused: a constant is elided, too short or quantized
func.func @elided() -> tensor<2xf32> {
  %0 = "tosa.const"() <{values = dense_resource<__elided__> : tensor<2xf32>}> : () -> tensor<2xf32>
  %1 = tosa.abs %0 : (tensor<2xf32>) -> tensor<2xf32>
  return %1 : tensor<2xf32>
}

// CHECK-LABEL: @odd_widths(
// CHECK-NEXT: dense<[-7, 2, 1]> : tensor<3xi4>
// CHECK-NEXT: dense<[-140737488355328, 2, 1]> : tensor<3xi48>
func.func @odd_widths() -> (tensor<3xi4>, tensor<3xi48>) {
  %0 = "tosa.const"() <{values = dense<[1, 2, -7]> : tensor<3xi4>}> : () -> tensor<3xi4>
  %1 = tosa.reverse %0 {axis = 0 : i32} : (tensor<3xi4>) -> tensor<3xi4>
  %2 = "tosa.const"() <{values = dense<[1, 2, -140737488355328]> : tensor<3xi48>}> : () -> tensor<3xi48>
  %3 = tosa.reverse %2 {axis = 0 : i32} : (tensor<3xi48>) -> tensor<3xi48>
  return %1, %3 : tensor<3xi4>, tensor<3xi48>
}

// The slice must not read beyond the constant.
// LOG: @slice_out_of_range: fold-movement refused: TOSA does not define the result
func.func @slice_out_of_range() -> tensor<2xi8> {
  %0 = "tosa.const"() <{values = dense<[1, 2, 3]> : tensor<3xi8>}> : () -> tensor<3xi8>
  %two = tosa.const_shape {values = dense<2> : tensor<1xindex>} : () -> !tosa.shape<1>
  %1 = tosa.slice %0, %two, %two : (tensor<3xi8>, !tosa.shape<1>, !tosa.shape<1>) -> tensor<2xi8>
  return %1 : tensor<2xi8>
}

{-# dialect_resources: { builtin: { four.bytes: "0x0100000001020304" } } #-}
