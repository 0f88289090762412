// RUN: %pass(tensormorph-fuse-activations{report=%t.json}) %s > %t.mlir
// RUN: cat %t.mlir | %check-ops
// RUN: %decisions %t.json | FileCheck %s --check-prefix=LOG
// RUN: %pass(tensormorph-fuse-activations{fp-mode=strict report=%t.json}) %s -o /dev/null
// RUN: %decisions %t.json | FileCheck %s --check-prefix=STRICT
// RUN: %pass(tensormorph-fuse-activations{fp-mode=finite report=%t.json}) %s -o /dev/null
// RUN: %decisions %t.json | FileCheck %s --check-prefix=FINITE

// CHECK-LABEL: @overlapping(
// CHECK: tosa.clamp %arg0 {max_val = 2.0{{.*}}min_val = 0.0
// LOG: @overlapping: merge-clamps applied
// STRICT: @overlapping: merge-clamps applied
func.func @overlapping(%arg0: tensor<2x3xf32>) -> tensor<2x3xf32> {
  %0 = tosa.clamp %arg0 {max_val = 2.0 : f32, min_val = -1.0 : f32} : (tensor<2x3xf32>) -> tensor<2x3xf32>
  %1 = tosa.clamp %0 {max_val = 6.0 : f32, min_val = 0.0 : f32} : (tensor<2x3xf32>) -> tensor<2x3xf32>
  return %1 : tensor<2x3xf32>
}

// CHECK-LABEL: @disjoint(
// CHECK: tosa.clamp %arg0 {max_val = 3.0{{.*}}min_val = 3.0
// LOG: @disjoint: merge-clamps applied
func.func @disjoint(%arg0: tensor<2x3xf32>) -> tensor<2x3xf32> {
  %0 = tosa.clamp %arg0 {max_val = -1.0 : f32, min_val = -2.0 : f32} : (tensor<2x3xf32>) -> tensor<2x3xf32>
  %1 = tosa.clamp %0 {max_val = 6.0 : f32, min_val = 3.0 : f32} : (tensor<2x3xf32>) -> tensor<2x3xf32>
  return %1 : tensor<2x3xf32>
}

// CHECK-LABEL: @first_ignores_nan(
// CHECK: tosa.clamp %arg0{{.*}}nan_mode = IGNORE
// LOG: @first_ignores_nan: merge-clamps applied
func.func @first_ignores_nan(%arg0: tensor<2x3xf32>) -> tensor<2x3xf32> {
  %0 = tosa.clamp %arg0 {max_val = 2.0 : f32, min_val = -1.0 : f32, nan_mode = IGNORE} : (tensor<2x3xf32>) -> tensor<2x3xf32>
  %1 = tosa.clamp %0 {max_val = 6.0 : f32, min_val = 0.0 : f32} : (tensor<2x3xf32>) -> tensor<2x3xf32>
  return %1 : tensor<2x3xf32>
}

// CHECK-LABEL: @int8_across_reshape(
// CHECK: tosa.reshape %arg0
// CHECK: tosa.clamp{{.*}}max_val = 90 : i8, min_val = 0 : i8
// LOG: @int8_across_reshape: merge-clamps applied
func.func @int8_across_reshape(%arg0: tensor<2x3xi8>) -> tensor<6xi8> {
  %0 = tosa.clamp %arg0 {max_val = 90 : i8, min_val = -5 : i8} : (tensor<2x3xi8>) -> tensor<2x3xi8>
  %1 = tosa.const_shape {values = dense<6> : tensor<1xindex>} : () -> !tosa.shape<1>
  %2 = tosa.reshape %0, %1 : (tensor<2x3xi8>, !tosa.shape<1>) -> tensor<6xi8>
  %3 = tosa.clamp %2 {max_val = 100 : i8, min_val = 0 : i8} : (tensor<6xi8>) -> tensor<6xi8>
  return %3 : tensor<6xi8>
}

// CHECK-LABEL: @nan_lands_below_both(
// CHECK: tosa.clamp
// CHECK: tosa.clamp
// LOG: @nan_lands_below_both: merge-clamps refused: wrong for NaN
// FINITE: @nan_lands_below_both: merge-clamps applied
func.func @nan_lands_below_both(%arg0: tensor<2x3xf32>) -> tensor<2x3xf32> {
  %0 = tosa.clamp %arg0 {max_val = 2.0 : f32, min_val = 1.0 : f32} : (tensor<2x3xf32>) -> tensor<2x3xf32>
  %1 = tosa.clamp %0 {max_val = 6.0 : f32, min_val = 0.0 : f32, nan_mode = IGNORE} : (tensor<2x3xf32>) -> tensor<2x3xf32>
  return %1 : tensor<2x3xf32>
}
