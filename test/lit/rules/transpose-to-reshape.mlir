// RUN: %pass(tensormorph-fuse-transpose{report=%t.json}) %s > %t.mlir
// RUN: cat %t.mlir | %check-ops
// RUN: %decisions %t.json | FileCheck %s --check-prefix=LOG
// RUN: FileCheck %s --check-prefix=VALUE < %t.mlir
// RUN: %pass(tensormorph-fuse-transpose{fp-mode=strict report=%t.json}) %s -o /dev/null
// RUN: %decisions %t.json | FileCheck %s --check-prefix=STRICT

// CHECK-LABEL: @unit_axes(
// CHECK: tosa.reshape %arg0
// LOG: @unit_axes: transpose-to-reshape applied
// STRICT: @unit_axes: transpose-to-reshape applied
func.func @unit_axes(%arg0: tensor<2x1x1x3xf32>) -> tensor<2x3x1x1xf32> {
  %0 = tosa.transpose %arg0 {perms = array<i32: 0, 3, 1, 2>} : (tensor<2x1x1x3xf32>) -> tensor<2x3x1x1xf32>
  return %0 : tensor<2x3x1x1xf32>
}

// CHECK-LABEL: @expanded_vector(
// CHECK: tosa.reshape %arg0{{.*}}-> tensor<1x1x4xf32>
// LOG: @expanded_vector: transpose-to-reshape applied
func.func @expanded_vector(%arg0: tensor<4xf32>) -> tensor<1x1x4xf32> {
  %0 = tosa.const_shape {values = dense<[1, 4, 1]> : tensor<3xindex>} : () -> !tosa.shape<3>
  %1 = tosa.reshape %arg0, %0 : (tensor<4xf32>, !tosa.shape<3>) -> tensor<1x4x1xf32>
  %2 = tosa.transpose %1 {perms = array<i32: 0, 2, 1>} : (tensor<1x4x1xf32>) -> tensor<1x1x4xf32>
  return %2 : tensor<1x1x4xf32>
}

// CHECK-LABEL: @dynamic_batch(
// CHECK: tosa.reshape %arg0
// VALUE-LABEL: @dynamic_batch(
// VALUE: dense<[-1, 3, 1, 1]>
// LOG: @dynamic_batch: transpose-to-reshape applied
func.func @dynamic_batch(%arg0: tensor<?x1x1x3xf32>) -> tensor<?x3x1x1xf32> {
  %0 = tosa.transpose %arg0 {perms = array<i32: 0, 3, 1, 2>} : (tensor<?x1x1x3xf32>) -> tensor<?x3x1x1xf32>
  return %0 : tensor<?x3x1x1xf32>
}

// CHECK-LABEL: @identity(
// CHECK: return %arg0
// LOG: @identity: transpose-to-reshape applied
func.func @identity(%arg0: tensor<2x3xf32>) -> tensor<2x3xf32> {
  %0 = tosa.transpose %arg0 {perms = array<i32: 0, 1>} : (tensor<2x3xf32>) -> tensor<2x3xf32>
  return %0 : tensor<2x3xf32>
}

// CHECK-LABEL: @two_dynamic_sizes(
// CHECK: tosa.transpose
func.func @two_dynamic_sizes(%arg0: tensor<?x1x1x?xf32>) -> tensor<?x?x1x1xf32> {
  %0 = tosa.transpose %arg0 {perms = array<i32: 0, 3, 1, 2>} : (tensor<?x1x1x?xf32>) -> tensor<?x?x1x1xf32>
  return %0 : tensor<?x?x1x1xf32>
}

// CHECK-LABEL: @moves_data(
// CHECK: tosa.transpose
func.func @moves_data(%arg0: tensor<1x1x2x3xf32>) -> tensor<1x3x1x2xf32> {
  %0 = tosa.transpose %arg0 {perms = array<i32: 0, 3, 1, 2>} : (tensor<1x1x2x3xf32>) -> tensor<1x3x1x2xf32>
  return %0 : tensor<1x3x1x2xf32>
}
