// RUN: %pass(tensormorph-expand-activations{report=%t.json}) %s > %t.mlir
// RUN: cat %t.mlir | %check-ops
// RUN: %decisions %t.json | FileCheck %s --check-prefix=LOG

// CHECK-LABEL: @erased_clamp_returns(
// CHECK: tosa.conv2d{{.*}}stride = array<i64: 1, 1>} :
// CHECK: tosa.clamp{{.*}}max_val = 6.0{{.*}}min_val = 0.0{{.*}}nan_mode = IGNORE
// LOG: @erased_clamp_returns: expand-clamp applied
func.func @erased_clamp_returns(%arg0: tensor<1x3x4x2xf32>) -> tensor<1x3x4x2xf32> {
  %0 = "tosa.const"() <{values = dense<[[[[-1.125, 0.125]]], [[[1.375, -0.125]]]]> : tensor<2x1x1x2xf32>}> : () -> tensor<2x1x1x2xf32>
  %1 = "tosa.const"() <{values = dense<[-1.125, 0.125]> : tensor<2xf32>}> : () -> tensor<2xf32>
  %2 = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %3 = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %4 = tosa.conv2d %arg0, %0, %1, %2, %3 {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>, tensormorph.clamp_max = 6.0 : f32, tensormorph.clamp_min = 0.0 : f32, tensormorph.clamp_nan_mode = "IGNORE", tensormorph.fused_activation = "clamp"} : (tensor<1x3x4x2xf32>, tensor<2x1x1x2xf32>, tensor<2xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x3x4x2xf32>
  return %4 : tensor<1x3x4x2xf32>
}

// CHECK-LABEL: @clamp_is_still_there(
// CHECK: tosa.conv2d{{.*}}stride = array<i64: 1, 1>} :
// CHECK: tosa.clamp
// LOG: @clamp_is_still_there: expand-clamp applied
func.func @clamp_is_still_there(%arg0: tensor<1x3x4x2xf32>) -> tensor<1x3x4x2xf32> {
  %0 = "tosa.const"() <{values = dense<[[[[-1.125, 0.125]]], [[[1.375, -0.125]]]]> : tensor<2x1x1x2xf32>}> : () -> tensor<2x1x1x2xf32>
  %1 = "tosa.const"() <{values = dense<[-1.125, 0.125]> : tensor<2xf32>}> : () -> tensor<2xf32>
  %2 = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %3 = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %4 = tosa.conv2d %arg0, %0, %1, %2, %3 {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>, tensormorph.clamp_max = 6.0 : f32, tensormorph.clamp_min = 0.0 : f32, tensormorph.clamp_nan_mode = "PROPAGATE", tensormorph.fused_activation = "clamp"} : (tensor<1x3x4x2xf32>, tensor<2x1x1x2xf32>, tensor<2xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x3x4x2xf32>
  %5 = tosa.clamp %4 {max_val = 6.0 : f32, min_val = 0.0 : f32} : (tensor<1x3x4x2xf32>) -> tensor<1x3x4x2xf32>
  return %5 : tensor<1x3x4x2xf32>
}

// CHECK-LABEL: @wider_clamp_follows(
// CHECK: tosa.conv2d
// CHECK: tosa.clamp{{.*}}min_val = 0.0
// CHECK: tosa.clamp{{.*}}min_val = -1.0
// LOG: @wider_clamp_follows: expand-clamp applied
func.func @wider_clamp_follows(%arg0: tensor<1x3x4x2xf32>) -> tensor<1x3x4x2xf32> {
  %0 = "tosa.const"() <{values = dense<[[[[-1.125, 0.125]]], [[[1.375, -0.125]]]]> : tensor<2x1x1x2xf32>}> : () -> tensor<2x1x1x2xf32>
  %1 = "tosa.const"() <{values = dense<[-1.125, 0.125]> : tensor<2xf32>}> : () -> tensor<2xf32>
  %2 = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %3 = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %4 = tosa.conv2d %arg0, %0, %1, %2, %3 {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>, tensormorph.clamp_max = 6.0 : f32, tensormorph.clamp_min = 0.0 : f32, tensormorph.clamp_nan_mode = "PROPAGATE", tensormorph.fused_activation = "clamp"} : (tensor<1x3x4x2xf32>, tensor<2x1x1x2xf32>, tensor<2xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x3x4x2xf32>
  %5 = tosa.clamp %4 {max_val = 6.0 : f32, min_val = -1.0 : f32} : (tensor<1x3x4x2xf32>) -> tensor<1x3x4x2xf32>
  return %5 : tensor<1x3x4x2xf32>
}

// CHECK-LABEL: @plain_anchor(
// CHECK: tosa.conv2d
func.func @plain_anchor(%arg0: tensor<1x3x4x2xf32>) -> tensor<1x3x4x2xf32> {
  %0 = "tosa.const"() <{values = dense<[[[[-1.125, 0.125]]], [[[1.375, -0.125]]]]> : tensor<2x1x1x2xf32>}> : () -> tensor<2x1x1x2xf32>
  %1 = "tosa.const"() <{values = dense<[-1.125, 0.125]> : tensor<2xf32>}> : () -> tensor<2xf32>
  %2 = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %3 = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %4 = tosa.conv2d %arg0, %0, %1, %2, %3 {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x3x4x2xf32>, tensor<2x1x1x2xf32>, tensor<2xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x3x4x2xf32>
  return %4 : tensor<1x3x4x2xf32>
}
