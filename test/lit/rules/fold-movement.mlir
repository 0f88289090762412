// RUN: %pass(tensormorph-fold-constants{report=%t.json}) %s > %t.mlir
// RUN: cat %t.mlir | %check-ops
// RUN: %decisions %t.json | FileCheck %s --check-prefix=LOG
// RUN: FileCheck %s --check-prefix=VALUE < %t.mlir
// RUN: %pass(tensormorph-fold-constants{fp-mode=strict report=%t.json}) %s -o /dev/null
// RUN: %decisions %t.json | FileCheck %s --check-prefix=STRICT

// CHECK-LABEL: @rotation(
// VALUE-LABEL: @rotation(
// VALUE{LITERAL}: dense<[[[0, 6], [1, 7]], [[2, 8], [3, 9]], [[4, 10], [5, 11]]]> : tensor<3x2x2xi16>
// LOG: @rotation: fold-movement applied
// STRICT: @rotation: fold-movement applied
func.func @rotation() -> tensor<3x2x2xi16> {
  %0 = "tosa.const"() <{values = dense<[[[0, 1], [2, 3], [4, 5]], [[6, 7], [8, 9], [10, 11]]]> : tensor<2x3x2xi16>}> : () -> tensor<2x3x2xi16>
  %1 = tosa.transpose %0 {perms = array<i32: 1, 2, 0>} : (tensor<2x3x2xi16>) -> tensor<3x2x2xi16>
  return %1 : tensor<3x2x2xi16>
}

// CHECK-LABEL: @booleans(
// VALUE-LABEL: @booleans(
// VALUE{LITERAL}: dense<[[true, false], [false, true], [false, false]]> : tensor<3x2xi1>
// LOG: @booleans: fold-movement applied
func.func @booleans() -> tensor<3x2xi1> {
  %0 = "tosa.const"() <{values = dense<[[true, false, false], [false, true, false]]> : tensor<2x3xi1>}> : () -> tensor<2x3xi1>
  %1 = tosa.transpose %0 {perms = array<i32: 1, 0>} : (tensor<2x3xi1>) -> tensor<3x2xi1>
  return %1 : tensor<3x2xi1>
}

// CHECK-LABEL: @reshape_reverse_slice(
// VALUE-LABEL: @reshape_reverse_slice(
// VALUE{LITERAL}: dense<[[3], [1]]> : tensor<2x1xi8>
// LOG: @reshape_reverse_slice: fold-movement applied
func.func @reshape_reverse_slice() -> tensor<2x1xi8> {
  %0 = "tosa.const"() <{values = dense<[[0, 1, 2], [3, 4, 5]]> : tensor<2x3xi8>}> : () -> tensor<2x3xi8>
  %1 = tosa.const_shape {values = dense<[3, 2]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %2 = tosa.reshape %0, %1 : (tensor<2x3xi8>, !tosa.shape<2>) -> tensor<3x2xi8>
  %3 = tosa.reverse %2 {axis = 0 : i32} : (tensor<3x2xi8>) -> tensor<3x2xi8>
  %4 = tosa.const_shape {values = dense<1> : tensor<2xindex>} : () -> !tosa.shape<2>
  %5 = tosa.const_shape {values = dense<[2, 1]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %6 = tosa.slice %3, %4, %5 : (tensor<3x2xi8>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<2x1xi8>
  return %6 : tensor<2x1xi8>
}

// CHECK-LABEL: @tile(
// VALUE-LABEL: @tile(
// VALUE{LITERAL}: dense<[[0, 1, 2, 0, 1, 2], [3, 4, 5, 3, 4, 5], [0, 1, 2, 0, 1, 2], [3, 4, 5, 3, 4, 5]]> : tensor<4x6xi32>
// LOG: @tile: fold-movement applied
func.func @tile() -> tensor<4x6xi32> {
  %0 = "tosa.const"() <{values = dense<[[0, 1, 2], [3, 4, 5]]> : tensor<2x3xi32>}> : () -> tensor<2x3xi32>
  %1 = tosa.const_shape {values = dense<2> : tensor<2xindex>} : () -> !tosa.shape<2>
  %2 = tosa.tile %0, %1 : (tensor<2x3xi32>, !tosa.shape<2>) -> tensor<4x6xi32>
  return %2 : tensor<4x6xi32>
}

// CHECK-LABEL: @pad(
// VALUE-LABEL: @pad(
// VALUE{LITERAL}: dense<[[9, 9, 9, 9], [0, 1, 2, 9], [3, 4, 5, 9]]> : tensor<3x4xi8>
// LOG: @pad: fold-movement applied
func.func @pad() -> tensor<3x4xi8> {
  %0 = "tosa.const"() <{values = dense<[[0, 1, 2], [3, 4, 5]]> : tensor<2x3xi8>}> : () -> tensor<2x3xi8>
  %1 = tosa.const_shape {values = dense<[1, 0, 0, 1]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %2 = "tosa.const"() <{values = dense<9> : tensor<1xi8>}> : () -> tensor<1xi8>
  %3 = tosa.pad %0, %1, %2 : (tensor<2x3xi8>, !tosa.shape<4>, tensor<1xi8>) -> tensor<3x4xi8>
  return %3 : tensor<3x4xi8>
}

// CHECK-LABEL: @concat_with_splat(
// VALUE-LABEL: @concat_with_splat(
// VALUE{LITERAL}: dense<[[0, 1, 2, 7], [3, 4, 5, 7]]> : tensor<2x4xi8>
// LOG: @concat_with_splat: fold-movement applied
func.func @concat_with_splat() -> tensor<2x4xi8> {
  %0 = "tosa.const"() <{values = dense<[[0, 1, 2], [3, 4, 5]]> : tensor<2x3xi8>}> : () -> tensor<2x3xi8>
  %1 = "tosa.const"() <{values = dense<7> : tensor<2x1xi8>}> : () -> tensor<2x1xi8>
  %2 = tosa.concat %0, %1 {axis = 1 : i32} : (tensor<2x3xi8>, tensor<2x1xi8>) -> tensor<2x4xi8>
  return %2 : tensor<2x4xi8>
}

// CHECK-LABEL: @gather(
// VALUE-LABEL: @gather(
// VALUE{LITERAL}: dense<[[[4, 5], [0, 1]], [[8, 9], [8, 9]]]> : tensor<2x2x2xi32>
// LOG: @gather: fold-movement applied
func.func @gather() -> tensor<2x2x2xi32> {
  %0 = "tosa.const"() <{values = dense<[[[0, 1], [2, 3], [4, 5]], [[6, 7], [8, 9], [10, 11]]]> : tensor<2x3x2xi32>}> : () -> tensor<2x3x2xi32>
  %1 = "tosa.const"() <{values = dense<[[2, 0], [1, 1]]> : tensor<2x2xi32>}> : () -> tensor<2x2xi32>
  %2 = tosa.gather %0, %1 : (tensor<2x3x2xi32>, tensor<2x2xi32>) -> tensor<2x2x2xi32>
  return %2 : tensor<2x2x2xi32>
}

// CHECK-LABEL: @splat_stays_small(
// VALUE-LABEL: @splat_stays_small(
// VALUE: dense<2.000000e+00> : tensor<100x100xf32>
// LOG: @splat_stays_small: fold-movement applied
func.func @splat_stays_small() -> tensor<100x100xf32> {
  %0 = "tosa.const"() <{values = dense<2.0> : tensor<2x2xf32>}> : () -> tensor<2x2xf32>
  %1 = tosa.const_shape {values = dense<50> : tensor<2xindex>} : () -> !tosa.shape<2>
  %2 = tosa.tile %0, %1 : (tensor<2x2xf32>, !tosa.shape<2>) -> tensor<100x100xf32>
  return %2 : tensor<100x100xf32>
}

// CHECK-LABEL: @grows(
// CHECK: tosa.tile
// LOG: @grows: fold-movement refused: the result would exceed
func.func @grows() -> tensor<20x30xf32> {
  %0 = "tosa.const"() <{values = dense<[[0.0, 1.0, 2.0], [3.0, 4.0, 5.0]]> : tensor<2x3xf32>}> : () -> tensor<2x3xf32>
  %1 = tosa.const_shape {values = dense<10> : tensor<2xindex>} : () -> !tosa.shape<2>
  %2 = tosa.tile %0, %1 : (tensor<2x3xf32>, !tosa.shape<2>) -> tensor<20x30xf32>
  return %2 : tensor<20x30xf32>
}

// CHECK-LABEL: @dynamic_result(
// CHECK: tosa.reverse
// LOG: @dynamic_result: fold-movement refused: the result's shape is not static
func.func @dynamic_result() -> tensor<?x3xf32> {
  %0 = "tosa.const"() <{values = dense<[[0.0, 1.0, 2.0], [3.0, 4.0, 5.0]]> : tensor<2x3xf32>}> : () -> tensor<2x3xf32>
  %1 = tosa.reverse %0 {axis = 0 : i32} : (tensor<2x3xf32>) -> tensor<?x3xf32>
  return %1 : tensor<?x3xf32>
}
