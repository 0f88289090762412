// RUN: %pass(tensormorph-fuse-transpose{report=%t.json}) %s > %t.mlir
// RUN: cat %t.mlir | %check-ops
// RUN: %decisions %t.json | FileCheck %s --check-prefix=LOG
// RUN: %pass(tensormorph-fuse-transpose{fp-mode=strict report=%t.json}) %s -o /dev/null
// RUN: %decisions %t.json | FileCheck %s --check-prefix=STRICT

// CHECK-LABEL: @patch_embedding(
// CHECK: tosa.reshape %arg0
// LOG: @patch_embedding: transposes-across-reshape applied
// STRICT: @patch_embedding: transposes-across-reshape applied
func.func @patch_embedding(%arg0: tensor<1x3x4x2xf32>) -> tensor<1x12x2xf32> {
  %0 = tosa.transpose %arg0 {perms = array<i32: 0, 3, 1, 2>} : (tensor<1x3x4x2xf32>) -> tensor<1x2x3x4xf32>
  %1 = tosa.const_shape {values = dense<[1, 2, 12]> : tensor<3xindex>} : () -> !tosa.shape<3>
  %2 = tosa.reshape %0, %1 : (tensor<1x2x3x4xf32>, !tosa.shape<3>) -> tensor<1x2x12xf32>
  %3 = tosa.transpose %2 {perms = array<i32: 0, 2, 1>} : (tensor<1x2x12xf32>) -> tensor<1x12x2xf32>
  return %3 : tensor<1x12x2xf32>
}

// CHECK-LABEL: @dynamic_batch(
// CHECK: tosa.reshape %arg0
// LOG: @dynamic_batch: transposes-across-reshape applied
func.func @dynamic_batch(%arg0: tensor<?x3x4x2xf32>) -> tensor<?x12x2xf32> {
  %0 = tosa.transpose %arg0 {perms = array<i32: 0, 3, 1, 2>} : (tensor<?x3x4x2xf32>) -> tensor<?x2x3x4xf32>
  %1 = tosa.const_shape {values = dense<[-1, 2, 12]> : tensor<3xindex>} : () -> !tosa.shape<3>
  %2 = tosa.reshape %0, %1 : (tensor<?x2x3x4xf32>, !tosa.shape<3>) -> tensor<?x2x12xf32>
  %3 = tosa.transpose %2 {perms = array<i32: 0, 2, 1>} : (tensor<?x2x12xf32>) -> tensor<?x12x2xf32>
  return %3 : tensor<?x12x2xf32>
}

// CHECK-LABEL: @become_one(
// CHECK: tosa.reshape
// CHECK: tosa.transpose %1 {perms = array<i32: 2, 1, 0>}
// LOG: @become_one: transposes-across-reshape applied
func.func @become_one(%arg0: tensor<4x6xf32>) -> tensor<3x2x4xf32> {
  %0 = tosa.transpose %arg0 {perms = array<i32: 1, 0>} : (tensor<4x6xf32>) -> tensor<6x4xf32>
  %1 = tosa.const_shape {values = dense<[2, 3, 4]> : tensor<3xindex>} : () -> !tosa.shape<3>
  %2 = tosa.reshape %0, %1 : (tensor<6x4xf32>, !tosa.shape<3>) -> tensor<2x3x4xf32>
  %3 = tosa.transpose %2 {perms = array<i32: 1, 0, 2>} : (tensor<2x3x4xf32>) -> tensor<3x2x4xf32>
  return %3 : tensor<3x2x4xf32>
}

// CHECK-LABEL: @mixes_axes(
// CHECK: tosa.transpose
// CHECK: tosa.reshape
// CHECK: tosa.transpose
// LOG: @mixes_axes: transposes-across-reshape refused: the reshape between the transposes mixes
func.func @mixes_axes(%arg0: tensor<2x3xf32>) -> tensor<3x2xf32> {
  %0 = tosa.transpose %arg0 {perms = array<i32: 1, 0>} : (tensor<2x3xf32>) -> tensor<3x2xf32>
  %1 = tosa.const_shape {values = dense<[2, 3]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %2 = tosa.reshape %0, %1 : (tensor<3x2xf32>, !tosa.shape<2>) -> tensor<2x3xf32>
  %3 = tosa.transpose %2 {perms = array<i32: 1, 0>} : (tensor<2x3xf32>) -> tensor<3x2xf32>
  return %3 : tensor<3x2xf32>
}
