// RUN: %pass(tensormorph-fold-algebraic{report=%t.json}) %s > %t.mlir
// RUN: cat %t.mlir | %check-ops
// RUN: %decisions %t.json | FileCheck %s --check-prefix=LOG
// RUN: %pass(tensormorph-fold-algebraic{fp-mode=strict report=%t.json}) %s -o /dev/null
// RUN: %decisions %t.json | FileCheck %s --check-prefix=STRICT
// RUN: %pass(tensormorph-fold-algebraic{fp-mode=finite report=%t.json}) %s -o /dev/null
// RUN: %decisions %t.json | FileCheck %s --check-prefix=FINITE

// CHECK-LABEL: @square(
// CHECK: tosa.abs
// CHECK: tosa.mul %0, %0
// LOG: @square: simple-power applied
// STRICT: @square: simple-power refused: not bit-exact
func.func @square(%arg0: tensor<2x3xf32>) -> tensor<2x3xf32> {
  %0 = tosa.abs %arg0 : (tensor<2x3xf32>) -> tensor<2x3xf32>
  %1 = "tosa.const"() <{values = dense<2.0> : tensor<1x1xf32>}> : () -> tensor<1x1xf32>
  %2 = tosa.pow %0, %1 : (tensor<2x3xf32>, tensor<1x1xf32>) -> tensor<2x3xf32>
  return %2 : tensor<2x3xf32>
}

// CHECK-LABEL: @inverse(
// CHECK: tosa.exp
// CHECK: tosa.reciprocal
// LOG: @inverse: simple-power applied
func.func @inverse(%arg0: tensor<2x3xf32>) -> tensor<2x3xf32> {
  %0 = tosa.exp %arg0 : (tensor<2x3xf32>) -> tensor<2x3xf32>
  %1 = "tosa.const"() <{values = dense<-1.0> : tensor<1x1xf32>}> : () -> tensor<1x1xf32>
  %2 = tosa.pow %0, %1 : (tensor<2x3xf32>, tensor<1x1xf32>) -> tensor<2x3xf32>
  return %2 : tensor<2x3xf32>
}

// CHECK-LABEL: @inverse_root(
// CHECK: tosa.exp
// CHECK: tosa.pow
// LOG: @inverse_root: simple-power refused: wrong for NaN
// FINITE: @inverse_root: simple-power applied
func.func @inverse_root(%arg0: tensor<2x3xf32>) -> tensor<2x3xf32> {
  %0 = tosa.exp %arg0 : (tensor<2x3xf32>) -> tensor<2x3xf32>
  %1 = "tosa.const"() <{values = dense<-0.5> : tensor<1x1xf32>}> : () -> tensor<1x1xf32>
  %2 = tosa.pow %0, %1 : (tensor<2x3xf32>, tensor<1x1xf32>) -> tensor<2x3xf32>
  return %2 : tensor<2x3xf32>
}

// CHECK-LABEL: @broadcasts(
// CHECK: tosa.pow
// LOG: @broadcasts: simple-power refused: the exponent may also broadcast
func.func @broadcasts(%arg0: tensor<1x3xf32>) -> tensor<2x3xf32> {
  %0 = "tosa.const"() <{values = dense<2.0> : tensor<2x3xf32>}> : () -> tensor<2x3xf32>
  %1 = tosa.pow %arg0, %0 : (tensor<1x3xf32>, tensor<2x3xf32>) -> tensor<2x3xf32>
  return %1 : tensor<2x3xf32>
}
