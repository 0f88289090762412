// RUN: %pass(tensormorph-fold-algebraic{report=%t.json}) %s > %t.mlir
// RUN: cat %t.mlir | %check-ops
// RUN: %decisions %t.json | FileCheck %s --check-prefix=LOG
// RUN: FileCheck %s --check-prefix=VALUE < %t.mlir

// CHECK-LABEL: @run(
// CHECK: tosa.slice %arg0
// VALUE-LABEL: @run(
// VALUE: dense<[0, 1, 0]>
// LOG: @run: gather-to-slice applied
func.func @run(%arg0: tensor<2x3x4xf32>) -> tensor<2x2x4xf32> {
  %0 = "tosa.const"() <{values = dense<[[1, 2], [1, 2]]> : tensor<2x2xi32>}> : () -> tensor<2x2xi32>
  %1 = tosa.gather %arg0, %0 : (tensor<2x3x4xf32>, tensor<2x2xi32>) -> tensor<2x2x4xf32>
  return %1 : tensor<2x2x4xf32>
}

// CHECK-LABEL: @one_row_of_a_constant(
// CHECK: tosa.slice
// CHECK: tosa.tile
// LOG: @one_row_of_a_constant: gather-to-slice applied
func.func @one_row_of_a_constant() -> tensor<1x3x2xf32> {
  %0 = "tosa.const"() <{values = dense<[[[-1.125, 0.125], [1.375, -0.125]]]> : tensor<1x2x2xf32>}> : () -> tensor<1x2x2xf32>
  %1 = "tosa.const"() <{values = dense<1> : tensor<1x3xi32>}> : () -> tensor<1x3xi32>
  %2 = tosa.gather %0, %1 : (tensor<1x2x2xf32>, tensor<1x3xi32>) -> tensor<1x3x2xf32>
  return %2 : tensor<1x3x2xf32>
}

// CHECK-LABEL: @batches_differ(
// CHECK: tosa.gather
func.func @batches_differ(%arg0: tensor<2x3x4xf32>) -> tensor<2x2x4xf32> {
  %0 = "tosa.const"() <{values = dense<[[1, 2], [0, 1]]> : tensor<2x2xi32>}> : () -> tensor<2x2xi32>
  %1 = tosa.gather %arg0, %0 : (tensor<2x3x4xf32>, tensor<2x2xi32>) -> tensor<2x2x4xf32>
  return %1 : tensor<2x2x4xf32>
}
