// RUN: %pass(tensormorph-fold-algebraic{report=%t.json}) %s > %t.mlir
// RUN: cat %t.mlir | %check-ops
// RUN: %decisions %t.json | FileCheck %s --check-prefix=LOG
// RUN: %pass(tensormorph-fold-algebraic{fp-mode=strict report=%t.json}) %s -o /dev/null
// RUN: %decisions %t.json | FileCheck %s --check-prefix=STRICT

// CHECK-LABEL: @plus_zero(
// CHECK: return %arg0
// LOG: @plus_zero: neutral-operand applied
// STRICT: @plus_zero: neutral-operand refused: not bit-exact
func.func @plus_zero(%arg0: tensor<2x3xf32>) -> tensor<2x3xf32> {
  %0 = "tosa.const"() <{values = dense<0.0> : tensor<1x1xf32>}> : () -> tensor<1x1xf32>
  %1 = tosa.add %0, %arg0 : (tensor<1x1xf32>, tensor<2x3xf32>) -> tensor<2x3xf32>
  return %1 : tensor<2x3xf32>
}

// CHECK-LABEL: @plus_negative_zero(
// CHECK: return %arg0
// LOG: @plus_negative_zero: neutral-operand applied
// STRICT: @plus_negative_zero: neutral-operand applied
func.func @plus_negative_zero(%arg0: tensor<2x3xf32>) -> tensor<2x3xf32> {
  %0 = "tosa.const"() <{values = dense<-0.0> : tensor<1x1xf32>}> : () -> tensor<1x1xf32>
  %1 = tosa.add %arg0, %0 : (tensor<2x3xf32>, tensor<1x1xf32>) -> tensor<2x3xf32>
  return %1 : tensor<2x3xf32>
}

// CHECK-LABEL: @minus_zero(
// CHECK: return %arg0
// LOG: @minus_zero: neutral-operand applied
// STRICT: @minus_zero: neutral-operand applied
func.func @minus_zero(%arg0: tensor<2x3xf32>) -> tensor<2x3xf32> {
  %0 = "tosa.const"() <{values = dense<0.0> : tensor<1x3xf32>}> : () -> tensor<1x3xf32>
  %1 = tosa.sub %arg0, %0 : (tensor<2x3xf32>, tensor<1x3xf32>) -> tensor<2x3xf32>
  return %1 : tensor<2x3xf32>
}

// CHECK-LABEL: @times_one(
// CHECK: return %arg0
// LOG: @times_one: neutral-operand applied
// STRICT: @times_one: neutral-operand applied
func.func @times_one(%arg0: tensor<?x3xbf16>) -> tensor<?x3xbf16> {
  %0 = "tosa.const"() <{values = dense<1.0> : tensor<1x1xbf16>}> : () -> tensor<1x1xbf16>
  %1 = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %2 = tosa.mul %0, %arg0, %1 : (tensor<1x1xbf16>, tensor<?x3xbf16>, tensor<1xi8>) -> tensor<?x3xbf16>
  return %2 : tensor<?x3xbf16>
}

// CHECK-LABEL: @shifted_one(
// CHECK: return %arg0
// LOG: @shifted_one: neutral-operand applied
func.func @shifted_one(%arg0: tensor<2x3xi32>) -> tensor<2x3xi32> {
  %0 = "tosa.const"() <{values = dense<8> : tensor<1x1xi32>}> : () -> tensor<1x1xi32>
  %1 = "tosa.const"() <{values = dense<3> : tensor<1xi8>}> : () -> tensor<1xi8>
  %2 = tosa.mul %arg0, %0, %1 : (tensor<2x3xi32>, tensor<1x1xi32>, tensor<1xi8>) -> tensor<2x3xi32>
  return %2 : tensor<2x3xi32>
}

// CHECK-LABEL: @select_true(
// CHECK: return %arg0
// LOG: @select_true: neutral-operand applied
func.func @select_true(%arg0: tensor<2x3xf32>, %arg1: tensor<2x3xf32>) -> tensor<2x3xf32> {
  %0 = "tosa.const"() <{values = dense<true> : tensor<1x1xi1>}> : () -> tensor<1x1xi1>
  %1 = tosa.select %0, %arg0, %arg1 : (tensor<1x1xi1>, tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<2x3xf32>
  return %1 : tensor<2x3xf32>
}

// CHECK-LABEL: @bits(
// CHECK: return %arg0
// LOG: @bits: neutral-operand applied
func.func @bits(%arg0: tensor<2x3xi16>) -> tensor<2x3xi16> {
  %0 = "tosa.const"() <{values = dense<0> : tensor<1x1xi16>}> : () -> tensor<1x1xi16>
  %1 = tosa.logical_left_shift %arg0, %0 : (tensor<2x3xi16>, tensor<1x1xi16>) -> tensor<2x3xi16>
  %2 = "tosa.const"() <{values = dense<-1> : tensor<1x1xi16>}> : () -> tensor<1x1xi16>
  %3 = tosa.bitwise_and %1, %2 : (tensor<2x3xi16>, tensor<1x1xi16>) -> tensor<2x3xi16>
  return %3 : tensor<2x3xi16>
}

// CHECK-LABEL: @one_with_shift(
// CHECK: tosa.mul
func.func @one_with_shift(%arg0: tensor<2x3xi32>) -> tensor<2x3xi32> {
  %0 = "tosa.const"() <{values = dense<1> : tensor<1x1xi32>}> : () -> tensor<1x1xi32>
  %1 = "tosa.const"() <{values = dense<3> : tensor<1xi8>}> : () -> tensor<1xi8>
  %2 = tosa.mul %arg0, %0, %1 : (tensor<2x3xi32>, tensor<1x1xi32>, tensor<1xi8>) -> tensor<2x3xi32>
  return %2 : tensor<2x3xi32>
}

// CHECK-LABEL: @zero_minus(
// CHECK: tosa.sub
func.func @zero_minus(%arg0: tensor<2x3xf32>) -> tensor<2x3xf32> {
  %0 = "tosa.const"() <{values = dense<0.0> : tensor<1x1xf32>}> : () -> tensor<1x1xf32>
  %1 = tosa.sub %0, %arg0 : (tensor<1x1xf32>, tensor<2x3xf32>) -> tensor<2x3xf32>
  return %1 : tensor<2x3xf32>
}

// CHECK-LABEL: @broadcasts(
// CHECK: tosa.add
// LOG: @broadcasts: neutral-operand refused: the op may also broadcast
func.func @broadcasts(%arg0: tensor<1x3xf32>) -> tensor<2x3xf32> {
  %0 = "tosa.const"() <{values = dense<0.0> : tensor<2x3xf32>}> : () -> tensor<2x3xf32>
  %1 = tosa.add %arg0, %0 : (tensor<1x3xf32>, tensor<2x3xf32>) -> tensor<2x3xf32>
  return %1 : tensor<2x3xf32>
}

// CHECK-LABEL: @widens(
// CHECK: tosa.mul
// LOG: @widens: neutral-operand refused: the result's type
func.func @widens(%arg0: tensor<2x3xi8>) -> tensor<2x3xi32> {
  %0 = "tosa.const"() <{values = dense<1> : tensor<1x1xi8>}> : () -> tensor<1x1xi8>
  %1 = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %2 = tosa.mul %arg0, %0, %1 : (tensor<2x3xi8>, tensor<1x1xi8>, tensor<1xi8>) -> tensor<2x3xi32>
  return %2 : tensor<2x3xi32>
}
