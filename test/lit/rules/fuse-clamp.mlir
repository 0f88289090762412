// RUN: %pass(tensormorph-fuse-activations{report=%t.json}) %s > %t.mlir
// RUN: cat %t.mlir | %check-ops
// RUN: %decisions %t.json | FileCheck %s --check-prefix=LOG
// RUN: %pass(tensormorph-fuse-activations{fp-mode=strict report=%t.json}) %s -o /dev/null
// RUN: %decisions %t.json | FileCheck %s --check-prefix=STRICT

// CHECK-LABEL: @relu6(
// CHECK: tosa.conv2d{{.*}}tensormorph.clamp_max = 6.0{{.*}}tensormorph.clamp_min = 0.0{{.*}}tensormorph.clamp_nan_mode = "PROPAGATE", tensormorph.fused_activation = "clamp"
// CHECK: tosa.clamp
// LOG: @relu6: fuse-clamp applied
// STRICT: @relu6: fuse-clamp applied
func.func @relu6(%arg0: tensor<1x3x4x2xf32>) -> tensor<1x3x4x2xf32> {
  %0 = "tosa.const"() <{values = dense<[[[[-1.125, 0.125]]], [[[1.375, -0.125]]]]> : tensor<2x1x1x2xf32>}> : () -> tensor<2x1x1x2xf32>
  %1 = "tosa.const"() <{values = dense<[-1.125, 0.125]> : tensor<2xf32>}> : () -> tensor<2xf32>
  %2 = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %3 = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %4 = tosa.conv2d %arg0, %0, %1, %2, %3 {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x3x4x2xf32>, tensor<2x1x1x2xf32>, tensor<2xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x3x4x2xf32>
  %5 = tosa.clamp %4 {max_val = 6.0 : f32, min_val = 0.0 : f32} : (tensor<1x3x4x2xf32>) -> tensor<1x3x4x2xf32>
  return %5 : tensor<1x3x4x2xf32>
}

// CHECK-LABEL: @ignores_nan(
// CHECK: tosa.depthwise_conv2d{{.*}}tensormorph.clamp_max = 6.0{{.*}}tensormorph.clamp_min = 0.0{{.*}}tensormorph.clamp_nan_mode = "IGNORE", tensormorph.fused_activation = "clamp"
// CHECK: tosa.clamp
// LOG: @ignores_nan: fuse-clamp applied
func.func @ignores_nan(%arg0: tensor<1x3x4x2xf32>) -> tensor<1x3x4x4xf32> {
  %0 = "tosa.const"() <{values = dense<[[[[-1.125, 0.125], [1.375, -0.125]]]]> : tensor<1x1x2x2xf32>}> : () -> tensor<1x1x2x2xf32>
  %1 = "tosa.const"() <{values = dense<[-1.125, 0.125, 1.375, -0.125]> : tensor<4xf32>}> : () -> tensor<4xf32>
  %2 = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %3 = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %4 = tosa.depthwise_conv2d %arg0, %0, %1, %2, %3 {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x3x4x2xf32>, tensor<1x1x2x2xf32>, tensor<4xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x3x4x4xf32>
  %5 = tosa.clamp %4 {max_val = 6.0 : f32, min_val = 0.0 : f32, nan_mode = IGNORE} : (tensor<1x3x4x4xf32>) -> tensor<1x3x4x4xf32>
  return %5 : tensor<1x3x4x4xf32>
}

// CHECK-LABEL: @across_reshape(
// CHECK: tosa.conv2d{{.*}}tensormorph.clamp_max = 6.0{{.*}}tensormorph.clamp_min = 0.0{{.*}}tensormorph.clamp_nan_mode = "PROPAGATE", tensormorph.fused_activation = "clamp"
// CHECK: tosa.reshape
// CHECK: tosa.clamp
// LOG: @across_reshape: fuse-clamp applied
func.func @across_reshape(%arg0: tensor<1x3x4x2xf32>) -> tensor<24xf32> {
  %0 = "tosa.const"() <{values = dense<[[[[-1.125, 0.125]]], [[[1.375, -0.125]]]]> : tensor<2x1x1x2xf32>}> : () -> tensor<2x1x1x2xf32>
  %1 = "tosa.const"() <{values = dense<[-1.125, 0.125]> : tensor<2xf32>}> : () -> tensor<2xf32>
  %2 = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %3 = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %4 = tosa.conv2d %arg0, %0, %1, %2, %3 {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x3x4x2xf32>, tensor<2x1x1x2xf32>, tensor<2xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x3x4x2xf32>
  %5 = tosa.const_shape {values = dense<24> : tensor<1xindex>} : () -> !tosa.shape<1>
  %6 = tosa.reshape %4, %5 : (tensor<1x3x4x2xf32>, !tosa.shape<1>) -> tensor<24xf32>
  %7 = tosa.clamp %6 {max_val = 6.0 : f32, min_val = 0.0 : f32} : (tensor<24xf32>) -> tensor<24xf32>
  return %7 : tensor<24xf32>
}

// CHECK-LABEL: @matmul(
// CHECK: tosa.matmul{{.*}}tensormorph.clamp_max = 6.0{{.*}}tensormorph.clamp_min = 0.0{{.*}}tensormorph.clamp_nan_mode = "PROPAGATE", tensormorph.fused_activation = "clamp"
// CHECK: tosa.clamp
// LOG: @matmul: fuse-clamp applied
func.func @matmul(%arg0: tensor<1x3x2xf32>) -> tensor<1x3x2xf32> {
  %0 = "tosa.const"() <{values = dense<[[[-1.125, 0.125], [1.375, -0.125]]]> : tensor<1x2x2xf32>}> : () -> tensor<1x2x2xf32>
  %1 = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %2 = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %3 = tosa.matmul %arg0, %0, %1, %2 : (tensor<1x3x2xf32>, tensor<1x2x2xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x3x2xf32>
  %4 = tosa.clamp %3 {max_val = 6.0 : f32, min_val = 0.0 : f32} : (tensor<1x3x2xf32>) -> tensor<1x3x2xf32>
  return %4 : tensor<1x3x2xf32>
}

// CHECK-LABEL: @narrows_earlier_fusion(
// CHECK: tosa.conv2d{{.*}}tensormorph.clamp_max = 6.0{{.*}}tensormorph.clamp_min = 0.0{{.*}}tensormorph.clamp_nan_mode = "PROPAGATE", tensormorph.fused_activation = "clamp"
// CHECK: tosa.clamp
// LOG: @narrows_earlier_fusion: fuse-clamp applied
func.func @narrows_earlier_fusion(%arg0: tensor<1x3x4x2xf32>) -> tensor<1x3x4x2xf32> {
  %0 = "tosa.const"() <{values = dense<[[[[-1.125, 0.125]]], [[[1.375, -0.125]]]]> : tensor<2x1x1x2xf32>}> : () -> tensor<2x1x1x2xf32>
  %1 = "tosa.const"() <{values = dense<[-1.125, 0.125]> : tensor<2xf32>}> : () -> tensor<2xf32>
  %2 = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %3 = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %4 = tosa.conv2d %arg0, %0, %1, %2, %3 {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>, tensormorph.clamp_max = 9.0 : f32, tensormorph.clamp_min = 0.0 : f32, tensormorph.clamp_nan_mode = "PROPAGATE", tensormorph.fused_activation = "clamp"} : (tensor<1x3x4x2xf32>, tensor<2x1x1x2xf32>, tensor<2xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x3x4x2xf32>
  %5 = tosa.clamp %4 {max_val = 6.0 : f32, min_val = -1.0 : f32} : (tensor<1x3x4x2xf32>) -> tensor<1x3x4x2xf32>
  return %5 : tensor<1x3x4x2xf32>
}

// CHECK-LABEL: @shared_anchor(
// CHECK: tosa.conv2d
// CHECK: tosa.clamp
// LOG: @shared_anchor: fuse-clamp refused: the anchor has other users
func.func @shared_anchor(%arg0: tensor<1x3x4x2xf32>) -> (tensor<1x3x4x2xf32>, tensor<1x3x4x2xf32>) {
  %0 = "tosa.const"() <{values = dense<[[[[-1.125, 0.125]]], [[[1.375, -0.125]]]]> : tensor<2x1x1x2xf32>}> : () -> tensor<2x1x1x2xf32>
  %1 = "tosa.const"() <{values = dense<[-1.125, 0.125]> : tensor<2xf32>}> : () -> tensor<2xf32>
  %2 = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %3 = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %4 = tosa.conv2d %arg0, %0, %1, %2, %3 {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x3x4x2xf32>, tensor<2x1x1x2xf32>, tensor<2xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x3x4x2xf32>
  %5 = tosa.clamp %4 {max_val = 6.0 : f32, min_val = 0.0 : f32} : (tensor<1x3x4x2xf32>) -> tensor<1x3x4x2xf32>
  return %4, %5 : tensor<1x3x4x2xf32>, tensor<1x3x4x2xf32>
}
