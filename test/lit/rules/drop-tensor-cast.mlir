// RUN: %pass(tensormorph-fuse-transpose{report=%t.json}) %s > %t.mlir
// RUN: cat %t.mlir | %check-ops
// RUN: %decisions %t.json | FileCheck %s --check-prefix=LOG

// CHECK-LABEL: @identity(
// CHECK: return %arg0
// LOG: @identity: drop-tensor-cast applied
func.func @identity(%arg0: tensor<2x3xf32>) -> tensor<2x3xf32> {
  %cast = tensor.cast %arg0 : tensor<2x3xf32> to tensor<2x3xf32>
  return %cast : tensor<2x3xf32>
}

// CHECK-LABEL: @there_and_back(
// CHECK: return %arg0
// LOG: @there_and_back: drop-tensor-cast applied
func.func @there_and_back(%arg0: tensor<2x3xf32>) -> tensor<2x3xf32> {
  %cast = tensor.cast %arg0 : tensor<2x3xf32> to tensor<?x3xf32>
  %cast_0 = tensor.cast %cast : tensor<?x3xf32> to tensor<2x3xf32>
  return %cast_0 : tensor<2x3xf32>
}

// CHECK-LABEL: @states_a_size(
// CHECK: tensor.cast
// CHECK: tensor.cast
func.func @states_a_size(%arg0: tensor<?x3xf32>) -> tensor<?x3xf32> {
  %cast = tensor.cast %arg0 : tensor<?x3xf32> to tensor<2x3xf32>
  %cast_0 = tensor.cast %cast : tensor<2x3xf32> to tensor<?x3xf32>
  return %cast_0 : tensor<?x3xf32>
}
