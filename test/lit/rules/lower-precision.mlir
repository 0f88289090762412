// The first pass writes the tiled weights out.
// RUN: %pass(tensormorph-fold-constants{max-constant-growth=1e9}) %s -o %t.mlir
// RUN: %pass(tensormorph-lower-precision{report=%t.json}) %t.mlir | %check-ops
// RUN: %decisions %t.json | FileCheck %s --check-prefix=LOG
// RUN: not %pass(tensormorph-lower-precision{fp-mode=strict}) %t.mlir 2>&1 | grep "keeps every bit"

// CHECK-LABEL: @matmul(
// CHECK: tosa.cast %arg0 : (tensor<1x2x16xf32>) -> tensor<1x2x16xbf16>
// CHECK: tosa.matmul {{.*}} {tensormorph.input_rounding = "bf16"} : {{.*}} -> tensor<1x2x4xf32>
// LOG: @matmul: lower-precision applied
func.func @matmul(%x: tensor<1x2x16xf32>) -> tensor<1x2x4xf32> {
  %zp = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %pair = "tosa.const"() <{values = dense<[[[0.5, -0.3]]]> : tensor<1x1x2xf32>}> : () -> tensor<1x1x2xf32>
  %counts = tosa.const_shape {values = dense<[1, 16, 2]> : tensor<3xindex>} : () -> !tosa.shape<3>
  %w = tosa.tile %pair, %counts : (tensor<1x1x2xf32>, !tosa.shape<3>) -> tensor<1x16x4xf32>
  %y = tosa.matmul %x, %w, %zp, %zp : (tensor<1x2x16xf32>, tensor<1x16x4xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x2x4xf32>
  return %y : tensor<1x2x4xf32>
}

// CHECK-LABEL: @convolution_keeps_its_sums(
// CHECK: tosa.cast {{.*}} {tensormorph.narrow} : (tensor<4x1x1x16xbf16>)
// CHECK: tosa.conv2d %arg0, {{.*}} tensormorph.input_rounding = "bf16"
// LOG: @convolution_keeps_its_sums: lower-precision applied
func.func @convolution_keeps_its_sums(%x: tensor<1x2x2x16xf32>) -> tensor<1x2x2x4xf32> {
  %zp = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %pair = "tosa.const"() <{values = dense<[[[[0.5, -0.3]]]]> : tensor<1x1x1x2xf32>}> : () -> tensor<1x1x1x2xf32>
  %counts = tosa.const_shape {values = dense<[4, 1, 1, 8]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %w = tosa.tile %pair, %counts : (tensor<1x1x1x2xf32>, !tosa.shape<4>) -> tensor<4x1x1x16xf32>
  %y = tosa.conv2d %x, %w, %zp, %zp, %zp {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x2x2x16xf32>, tensor<4x1x1x16xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x2x2x4xf32>
  return %y : tensor<1x2x2x4xf32>
}

// CHECK-LABEL: @few_channels(
// CHECK: tosa.matmul
// LOG: @few_channels: lower-precision refused: the channels are too few
func.func @few_channels(%x: tensor<1x2x4xf32>) -> tensor<1x2x4xf32> {
  %zp = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %pair = "tosa.const"() <{values = dense<[[[0.5, -0.3]]]> : tensor<1x1x2xf32>}> : () -> tensor<1x1x2xf32>
  %counts = tosa.const_shape {values = dense<[1, 4, 2]> : tensor<3xindex>} : () -> !tosa.shape<3>
  %w = tosa.tile %pair, %counts : (tensor<1x1x2xf32>, !tosa.shape<3>) -> tensor<1x4x4xf32>
  %y = tosa.matmul %x, %w, %zp, %zp : (tensor<1x2x4xf32>, tensor<1x4x4xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x2x4xf32>
  return %y : tensor<1x2x4xf32>
}

// CHECK-LABEL: @would_overflow(
// CHECK: tosa.matmul
// LOG: @would_overflow: lower-precision refused: a weight is not finite, or nearly so
func.func @would_overflow(%x: tensor<1x2x16xf32>) -> tensor<1x2x4xf32> {
  %zp = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %pair = "tosa.const"() <{values = dense<[[[0.5, 3.4e38]]]> : tensor<1x1x2xf32>}> : () -> tensor<1x1x2xf32>
  %counts = tosa.const_shape {values = dense<[1, 16, 2]> : tensor<3xindex>} : () -> !tosa.shape<3>
  %w = tosa.tile %pair, %counts : (tensor<1x1x2xf32>, !tosa.shape<3>) -> tensor<1x16x4xf32>
  %y = tosa.matmul %x, %w, %zp, %zp : (tensor<1x2x16xf32>, tensor<1x16x4xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x2x4xf32>
  return %y : tensor<1x2x4xf32>
}
