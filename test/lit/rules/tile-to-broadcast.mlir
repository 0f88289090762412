// RUN: %pass(tensormorph-fold-algebraic{report=%t.json}) %s > %t.mlir
// RUN: cat %t.mlir | %check-ops
// RUN: %decisions %t.json | FileCheck %s --check-prefix=LOG
// RUN: %pass(tensormorph-fold-algebraic{fp-mode=strict report=%t.json}) %s -o /dev/null
// RUN: %decisions %t.json | FileCheck %s --check-prefix=STRICT

// CHECK-LABEL: @bias(
// CHECK: tosa.add %arg0, %arg1
// LOG: @bias: tile-to-broadcast applied
// STRICT: @bias: tile-to-broadcast applied
func.func @bias(%arg0: tensor<2x3xf32>, %arg1: tensor<1x3xf32>) -> tensor<2x3xf32> {
  %0 = tosa.const_shape {values = dense<[2, 1]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %1 = tosa.tile %arg1, %0 : (tensor<1x3xf32>, !tosa.shape<2>) -> tensor<2x3xf32>
  %2 = tosa.add %arg0, %1 : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<2x3xf32>
  return %2 : tensor<2x3xf32>
}

// CHECK-LABEL: @both_tiled_keeps_one(
// CHECK: tosa.tile %arg1
// CHECK: tosa.sub %arg0
// LOG: @both_tiled_keeps_one: tile-to-broadcast applied
func.func @both_tiled_keeps_one(%arg0: tensor<1x3xf32>, %arg1: tensor<1x3xf32>) -> tensor<2x3xf32> {
  %0 = tosa.const_shape {values = dense<[2, 1]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %1 = tosa.tile %arg0, %0 : (tensor<1x3xf32>, !tosa.shape<2>) -> tensor<2x3xf32>
  %2 = tosa.const_shape {values = dense<[2, 1]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %3 = tosa.tile %arg1, %2 : (tensor<1x3xf32>, !tosa.shape<2>) -> tensor<2x3xf32>
  %4 = tosa.sub %1, %3 : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<2x3xf32>
  return %4 : tensor<2x3xf32>
}

// CHECK-LABEL: @repeats_a_longer_axis(
// CHECK: tosa.tile
// CHECK: tosa.add
// LOG: @repeats_a_longer_axis: tile-to-broadcast refused: broadcasting would not
func.func @repeats_a_longer_axis(%arg0: tensor<4x3xf32>, %arg1: tensor<2x3xf32>) -> tensor<4x3xf32> {
  %0 = tosa.const_shape {values = dense<[2, 1]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %1 = tosa.tile %arg1, %0 : (tensor<2x3xf32>, !tosa.shape<2>) -> tensor<4x3xf32>
  %2 = tosa.add %arg0, %1 : (tensor<4x3xf32>, tensor<4x3xf32>) -> tensor<4x3xf32>
  return %2 : tensor<4x3xf32>
}

// CHECK-LABEL: @makes_the_size(
// CHECK: tosa.tile
// CHECK: tosa.add
// LOG: @makes_the_size: tile-to-broadcast refused: broadcasting would not
func.func @makes_the_size(%arg0: tensor<1x3xf32>, %arg1: tensor<1x3xf32>) -> tensor<2x3xf32> {
  %0 = tosa.const_shape {values = dense<[2, 1]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %1 = tosa.tile %arg1, %0 : (tensor<1x3xf32>, !tosa.shape<2>) -> tensor<2x3xf32>
  %2 = tosa.add %arg0, %1 : (tensor<1x3xf32>, tensor<2x3xf32>) -> tensor<2x3xf32>
  return %2 : tensor<2x3xf32>
}
