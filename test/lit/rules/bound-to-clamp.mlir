// RUN: %pass(tensormorph-fuse-activations{report=%t.json}) %s > %t.mlir
// RUN: cat %t.mlir | %check-ops
// RUN: %decisions %t.json | FileCheck %s --check-prefix=LOG
// RUN: %pass(tensormorph-fuse-activations{fp-mode=strict report=%t.json}) %s -o /dev/null
// RUN: %decisions %t.json | FileCheck %s --check-prefix=STRICT
// RUN: %pass(tensormorph-fuse-activations{fp-mode=finite report=%t.json}) %s -o /dev/null
// RUN: %decisions %t.json | FileCheck %s --check-prefix=FINITE

// CHECK-LABEL: @relu(
// CHECK: tosa.clamp %arg0 {max_val = 0x7F800000 : f32, min_val = 0.0
// LOG: @relu: bound-to-clamp applied
// STRICT: @relu: bound-to-clamp applied
func.func @relu(%arg0: tensor<2x3xf32>) -> tensor<2x3xf32> {
  %0 = "tosa.const"() <{values = dense<0.0> : tensor<1x1xf32>}> : () -> tensor<1x1xf32>
  %1 = tosa.maximum %arg0, %0 : (tensor<2x3xf32>, tensor<1x1xf32>) -> tensor<2x3xf32>
  return %1 : tensor<2x3xf32>
}

// CHECK-LABEL: @relu6(
// CHECK: tosa.clamp %arg0 {max_val = 6.0{{.*}}min_val = 0.0
// LOG: @relu6: bound-to-clamp applied
func.func @relu6(%arg0: tensor<2x3xf16>) -> tensor<2x3xf16> {
  %0 = "tosa.const"() <{values = dense<0.0> : tensor<1x1xf16>}> : () -> tensor<1x1xf16>
  %1 = tosa.maximum %arg0, %0 : (tensor<2x3xf16>, tensor<1x1xf16>) -> tensor<2x3xf16>
  %2 = "tosa.const"() <{values = dense<6.0> : tensor<1x1xf16>}> : () -> tensor<1x1xf16>
  %3 = tosa.minimum %1, %2 : (tensor<2x3xf16>, tensor<1x1xf16>) -> tensor<2x3xf16>
  return %3 : tensor<2x3xf16>
}

// CHECK-LABEL: @both_ignore_nan(
// CHECK: tosa.clamp %arg0{{.*}}nan_mode = IGNORE
// LOG: @both_ignore_nan: bound-to-clamp applied
func.func @both_ignore_nan(%arg0: tensor<2x3xf32>) -> tensor<2x3xf32> {
  %0 = "tosa.const"() <{values = dense<0.0> : tensor<1x1xf32>}> : () -> tensor<1x1xf32>
  %1 = tosa.maximum %arg0, %0 {nan_mode = IGNORE} : (tensor<2x3xf32>, tensor<1x1xf32>) -> tensor<2x3xf32>
  %2 = "tosa.const"() <{values = dense<6.0> : tensor<1x1xf32>}> : () -> tensor<1x1xf32>
  %3 = tosa.minimum %1, %2 {nan_mode = IGNORE} : (tensor<2x3xf32>, tensor<1x1xf32>) -> tensor<2x3xf32>
  return %3 : tensor<2x3xf32>
}

// CHECK-LABEL: @crossed(
// CHECK: tosa.clamp %arg0 {max_val = 1.0{{.*}}min_val = 1.0
// LOG: @crossed: bound-to-clamp applied
func.func @crossed(%arg0: tensor<2x3xf32>) -> tensor<2x3xf32> {
  %0 = "tosa.const"() <{values = dense<3.0> : tensor<1x1xf32>}> : () -> tensor<1x1xf32>
  %1 = tosa.maximum %arg0, %0 : (tensor<2x3xf32>, tensor<1x1xf32>) -> tensor<2x3xf32>
  %2 = "tosa.const"() <{values = dense<1.0> : tensor<1x1xf32>}> : () -> tensor<1x1xf32>
  %3 = tosa.minimum %1, %2 : (tensor<2x3xf32>, tensor<1x1xf32>) -> tensor<2x3xf32>
  return %3 : tensor<2x3xf32>
}

// CHECK-LABEL: @minimum_ignores_nan(
// CHECK: tosa.minimum
// LOG: @minimum_ignores_nan: bound-to-clamp refused: wrong for NaN
// FINITE: @minimum_ignores_nan: bound-to-clamp applied
func.func @minimum_ignores_nan(%arg0: tensor<2x3xf32>) -> tensor<2x3xf32> {
  %0 = "tosa.const"() <{values = dense<6.0> : tensor<1x1xf32>}> : () -> tensor<1x1xf32>
  %1 = tosa.minimum %arg0, %0 {nan_mode = IGNORE} : (tensor<2x3xf32>, tensor<1x1xf32>) -> tensor<2x3xf32>
  return %1 : tensor<2x3xf32>
}

// CHECK-LABEL: @i32(
// CHECK: tosa.maximum
// LOG: @i32: bound-to-clamp refused: TOSA has no clamp for i32
func.func @i32(%arg0: tensor<2x3xi32>) -> tensor<2x3xi32> {
  %0 = "tosa.const"() <{values = dense<0> : tensor<1x1xi32>}> : () -> tensor<1x1xi32>
  %1 = tosa.maximum %arg0, %0 : (tensor<2x3xi32>, tensor<1x1xi32>) -> tensor<2x3xi32>
  return %1 : tensor<2x3xi32>
}

// CHECK-LABEL: @bound_for_each_column(
// CHECK: tosa.maximum
func.func @bound_for_each_column(%arg0: tensor<2x3xf32>) -> tensor<2x3xf32> {
  %0 = "tosa.const"() <{values = dense<[[0.0, 1.0, 2.0]]> : tensor<1x3xf32>}> : () -> tensor<1x3xf32>
  %1 = tosa.maximum %arg0, %0 : (tensor<2x3xf32>, tensor<1x3xf32>) -> tensor<2x3xf32>
  return %1 : tensor<2x3xf32>
}
