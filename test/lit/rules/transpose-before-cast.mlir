// RUN: %pass(tensormorph-fuse-transpose{report=%t.json}) %s > %t.mlir
// RUN: cat %t.mlir | %check-ops
// RUN: %decisions %t.json | FileCheck %s --check-prefix=LOG
// RUN: %pass(tensormorph-fuse-transpose{fp-mode=strict report=%t.json}) %s -o /dev/null
// RUN: %decisions %t.json | FileCheck %s --check-prefix=STRICT

// CHECK-LABEL: @hides_a_size(
// CHECK: tosa.transpose %arg0{{.*}}-> tensor<3x2xf32>
// CHECK: tensor.cast{{.*}}to tensor<3x?xf32>
// LOG: @hides_a_size: transpose-before-cast applied
// STRICT: @hides_a_size: transpose-before-cast applied
func.func @hides_a_size(%arg0: tensor<2x3xf32>) -> tensor<3x?xf32> {
  %cast = tensor.cast %arg0 : tensor<2x3xf32> to tensor<?x3xf32>
  %0 = tosa.transpose %cast {perms = array<i32: 1, 0>} : (tensor<?x3xf32>) -> tensor<3x?xf32>
  return %0 : tensor<3x?xf32>
}

// CHECK-LABEL: @then_cancels(
// CHECK: tensor.cast %arg0
// LOG: @then_cancels: transpose-before-cast applied
func.func @then_cancels(%arg0: tensor<2x3xf32>) -> tensor<2x?xf32> {
  %0 = tosa.transpose %arg0 {perms = array<i32: 1, 0>} : (tensor<2x3xf32>) -> tensor<3x2xf32>
  %cast = tensor.cast %0 : tensor<3x2xf32> to tensor<?x2xf32>
  %1 = tosa.transpose %cast {perms = array<i32: 1, 0>} : (tensor<?x2xf32>) -> tensor<2x?xf32>
  return %1 : tensor<2x?xf32>
}

// CHECK-LABEL: @refines(
// CHECK: tensor.cast
// CHECK: tosa.transpose
// LOG: @refines: transpose-before-cast refused: the cast refines
func.func @refines(%arg0: tensor<?x3xf32>) -> tensor<3x2xf32> {
  %cast = tensor.cast %arg0 : tensor<?x3xf32> to tensor<2x3xf32>
  %0 = tosa.transpose %cast {perms = array<i32: 1, 0>} : (tensor<2x3xf32>) -> tensor<3x2xf32>
  return %0 : tensor<3x2xf32>
}
