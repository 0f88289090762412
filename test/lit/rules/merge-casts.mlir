// RUN: %pass(tensormorph-fold-algebraic{report=%t.json}) %s > %t.mlir
// RUN: cat %t.mlir | %check-ops
// RUN: %decisions %t.json | FileCheck %s --check-prefix=LOG
// RUN: %pass(tensormorph-fold-algebraic{fp-mode=strict report=%t.json}) %s -o /dev/null
// RUN: %decisions %t.json | FileCheck %s --check-prefix=STRICT

// CHECK-LABEL: @there_and_back(
// CHECK: return %arg0
// LOG: @there_and_back: merge-casts applied
// STRICT: @there_and_back: merge-casts applied
func.func @there_and_back(%arg0: tensor<2x3xf16>) -> tensor<2x3xf16> {
  %0 = tosa.cast %arg0 : (tensor<2x3xf16>) -> tensor<2x3xf32>
  %1 = tosa.cast %0 : (tensor<2x3xf32>) -> tensor<2x3xf16>
  return %1 : tensor<2x3xf16>
}

// CHECK-LABEL: @widened_first(
// CHECK: tosa.cast %arg0
// LOG: @widened_first: merge-casts applied
func.func @widened_first(%arg0: tensor<2x3xi8>) -> tensor<2x3xf32> {
  %0 = tosa.cast %arg0 : (tensor<2x3xi8>) -> tensor<2x3xi32>
  %1 = tosa.cast %0 : (tensor<2x3xi32>) -> tensor<2x3xf32>
  return %1 : tensor<2x3xf32>
}

// CHECK-LABEL: @rounds(
// CHECK: tosa.cast
// CHECK: tosa.cast
// LOG: @rounds: merge-casts refused: the first cast may round
func.func @rounds(%arg0: tensor<2x3xf32>) -> tensor<2x3xf32> {
  %0 = tosa.cast %arg0 : (tensor<2x3xf32>) -> tensor<2x3xf16>
  %1 = tosa.cast %0 : (tensor<2x3xf16>) -> tensor<2x3xf32>
  return %1 : tensor<2x3xf32>
}

// CHECK-LABEL: @saturates_instead_of_wrapping(
// CHECK: tosa.cast
// CHECK: tosa.cast
// LOG: @saturates_instead_of_wrapping: merge-casts refused: no single cast
func.func @saturates_instead_of_wrapping(%arg0: tensor<2x3xi16>) -> tensor<2x3xi8> {
  %0 = tosa.cast %arg0 : (tensor<2x3xi16>) -> tensor<2x3xf32>
  %1 = tosa.cast %0 : (tensor<2x3xf32>) -> tensor<2x3xi8>
  return %1 : tensor<2x3xi8>
}
