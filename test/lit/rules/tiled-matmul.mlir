// RUN: %pass(tensormorph-fold-algebraic{report=%t.json}) %s > %t.mlir
// RUN: cat %t.mlir | %check-ops
// RUN: %decisions %t.json | FileCheck %s --check-prefix=LOG
// RUN: %pass(tensormorph-fold-algebraic{fp-mode=strict report=%t.json}) %s -o /dev/null
// RUN: %decisions %t.json | FileCheck %s --check-prefix=STRICT

// CHECK-LABEL: @shared_weights(
// CHECK: tosa.reshape %arg0
// CHECK: tosa.matmul{{.*}}-> tensor<1x6x2xf32>
// CHECK: tosa.reshape
// LOG: @shared_weights: tiled-matmul applied
// STRICT: @shared_weights: tiled-matmul applied
func.func @shared_weights(%arg0: tensor<2x3x4xf32>, %arg1: tensor<1x4x2xf32>) -> tensor<2x3x2xf32> {
  %0 = tosa.const_shape {values = dense<[2, 1, 1]> : tensor<3xindex>} : () -> !tosa.shape<3>
  %1 = tosa.tile %arg1, %0 : (tensor<1x4x2xf32>, !tosa.shape<3>) -> tensor<2x4x2xf32>
  %2 = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %3 = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %4 = tosa.matmul %arg0, %1, %2, %3 : (tensor<2x3x4xf32>, tensor<2x4x2xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<2x3x2xf32>
  return %4 : tensor<2x3x2xf32>
}

// CHECK-LABEL: @columns_repeat_too(
// CHECK: tosa.tile
// CHECK: tosa.matmul
// LOG: @columns_repeat_too: tiled-matmul refused: the tile repeats more
func.func @columns_repeat_too(%arg0: tensor<2x3x4xf32>, %arg1: tensor<1x4x2xf32>) -> tensor<2x3x4xf32> {
  %0 = tosa.const_shape {values = dense<[2, 1, 2]> : tensor<3xindex>} : () -> !tosa.shape<3>
  %1 = tosa.tile %arg1, %0 : (tensor<1x4x2xf32>, !tosa.shape<3>) -> tensor<2x4x4xf32>
  %2 = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %3 = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %4 = tosa.matmul %arg0, %1, %2, %3 : (tensor<2x3x4xf32>, tensor<2x4x4xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<2x3x4xf32>
  return %4 : tensor<2x3x4xf32>
}
