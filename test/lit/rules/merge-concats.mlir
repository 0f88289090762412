// RUN: %pass(tensormorph-fold-algebraic{report=%t.json}) %s > %t.mlir
// RUN: cat %t.mlir | %check-ops
// RUN: %decisions %t.json | FileCheck %s --check-prefix=LOG

// CHECK-LABEL: @same_axis(
// CHECK: tosa.concat %arg0, %arg1, %arg2
// LOG: @same_axis: merge-concats applied
func.func @same_axis(%arg0: tensor<2x3xf32>, %arg1: tensor<2x3xf32>, %arg2: tensor<2x3xf32>) -> tensor<6x3xf32> {
  %0 = tosa.concat %arg1, %arg2 {axis = 0 : i32} : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<4x3xf32>
  %1 = tosa.concat %arg0, %0 {axis = 0 : i32} : (tensor<2x3xf32>, tensor<4x3xf32>) -> tensor<6x3xf32>
  return %1 : tensor<6x3xf32>
}

// CHECK-LABEL: @other_axis(
// CHECK: tosa.concat
// CHECK: tosa.concat
func.func @other_axis(%arg0: tensor<2x6xf32>, %arg1: tensor<2x3xf32>, %arg2: tensor<2x3xf32>) -> tensor<4x6xf32> {
  %0 = tosa.concat %arg1, %arg2 {axis = 1 : i32} : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<2x6xf32>
  %1 = tosa.concat %arg0, %0 {axis = 0 : i32} : (tensor<2x6xf32>, tensor<2x6xf32>) -> tensor<4x6xf32>
  return %1 : tensor<4x6xf32>
}

// CHECK-LABEL: @inner_also_returned(
// CHECK: tosa.concat
// CHECK: tosa.concat
func.func @inner_also_returned(%arg0: tensor<2x3xf32>, %arg1: tensor<2x3xf32>, %arg2: tensor<2x3xf32>) -> (tensor<4x3xf32>, tensor<6x3xf32>) {
  %0 = tosa.concat %arg0, %arg1 {axis = 0 : i32} : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<4x3xf32>
  %1 = tosa.concat %0, %arg2 {axis = 0 : i32} : (tensor<4x3xf32>, tensor<2x3xf32>) -> tensor<6x3xf32>
  return %0, %1 : tensor<4x3xf32>, tensor<6x3xf32>
}
