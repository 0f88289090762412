// The first pass writes the tiled weights out.
// RUN: %pass(tensormorph-fold-constants{max-constant-growth=1e9}) %s -o %t.mlir
// RUN: %pass(tensormorph-narrow-weights{report=%t.json}) %t.mlir | %check-ops
// RUN: %decisions %t.json | FileCheck %s --check-prefix=LOG
// RUN: not %pass(tensormorph-narrow-weights{fp-mode=strict}) %t.mlir 2>&1 | grep "keeps every bit"
// RUN: %pass(tosa-opt{weights=int4}) %t.mlir | FileCheck %s --check-prefix=INT4
// RUN: %pass(tosa-opt{weights=bf16}) %t.mlir | FileCheck %s --check-prefix=BF16
// RUN: %pass(tosa-opt) %t.mlir | not grep "tensormorph.narrow"

// CHECK-LABEL: @two_blocks(
// CHECK: tosa.cast {{.*}} {tensormorph.narrow} : (tensor<2x32x16xi8>)
// CHECK: tosa.mul
// CHECK: tosa.reshape
// CHECK: tosa.matmul {{.*}} {tensormorph.input_rounding = "blocks"}
// LOG: @two_blocks: narrow-weights applied
// INT4: dense<"0xF8F9
// BF16: tosa.cast {{.*}} {tensormorph.narrow} : (tensor<1x64x16xbf16>)
func.func @two_blocks(%x: tensor<1x2x64xf32>) -> tensor<1x2x16xf32> {
  %zp = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %pair = "tosa.const"() <{values = dense<[[[0.5, -0.3]]]> : tensor<1x1x2xf32>}> : () -> tensor<1x1x2xf32>
  %counts = tosa.const_shape {values = dense<[1, 64, 8]> : tensor<3xindex>} : () -> !tosa.shape<3>
  %w = tosa.tile %pair, %counts : (tensor<1x1x2xf32>, !tosa.shape<3>) -> tensor<1x64x16xf32>
  %y = tosa.matmul %x, %w, %zp, %zp : (tensor<1x2x64xf32>, tensor<1x64x16xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x2x16xf32>
  return %y : tensor<1x2x16xf32>
}

// CHECK-LABEL: @padded_to_a_block(
// CHECK: tosa.cast {{.*}} {tensormorph.narrow} : (tensor<1x32x40xi8>)
// CHECK: tosa.mul
// CHECK: tosa.pad %arg0, {{.*}} -> tensor<1x2x32xf32>
// CHECK: tosa.matmul {{.*}} {tensormorph.input_rounding = "blocks"}
// LOG: @padded_to_a_block: narrow-weights applied
func.func @padded_to_a_block(%x: tensor<1x2x30xf32>) -> tensor<1x2x40xf32> {
  %zp = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %pair = "tosa.const"() <{values = dense<[[[0.5, -0.3]]]> : tensor<1x1x2xf32>}> : () -> tensor<1x1x2xf32>
  %counts = tosa.const_shape {values = dense<[1, 30, 20]> : tensor<3xindex>} : () -> !tosa.shape<3>
  %w = tosa.tile %pair, %counts : (tensor<1x1x2xf32>, !tosa.shape<3>) -> tensor<1x30x40xf32>
  %y = tosa.matmul %x, %w, %zp, %zp : (tensor<1x2x30xf32>, tensor<1x30x40xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x2x40xf32>
  return %y : tensor<1x2x40xf32>
}

// CHECK-LABEL: @few_weights(
// CHECK: tosa.matmul
// LOG: @few_weights: narrow-weights refused: the weights are too few
func.func @few_weights(%x: tensor<1x2x32xf32>) -> tensor<1x2x4xf32> {
  %zp = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %pair = "tosa.const"() <{values = dense<[[[0.5, -0.3]]]> : tensor<1x1x2xf32>}> : () -> tensor<1x1x2xf32>
  %counts = tosa.const_shape {values = dense<[1, 32, 2]> : tensor<3xindex>} : () -> !tosa.shape<3>
  %w = tosa.tile %pair, %counts : (tensor<1x1x2xf32>, !tosa.shape<3>) -> tensor<1x32x4xf32>
  %y = tosa.matmul %x, %w, %zp, %zp : (tensor<1x2x32xf32>, tensor<1x32x4xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x2x4xf32>
  return %y : tensor<1x2x4xf32>
}

// CHECK-LABEL: @few_channels(
// CHECK: tosa.matmul
// LOG: @few_channels: narrow-weights refused: the channels are too few
func.func @few_channels(%x: tensor<1x2x8xf32>) -> tensor<1x2x200xf32> {
  %zp = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %pair = "tosa.const"() <{values = dense<[[[0.5, -0.3]]]> : tensor<1x1x2xf32>}> : () -> tensor<1x1x2xf32>
  %counts = tosa.const_shape {values = dense<[1, 8, 100]> : tensor<3xindex>} : () -> !tosa.shape<3>
  %w = tosa.tile %pair, %counts : (tensor<1x1x2xf32>, !tosa.shape<3>) -> tensor<1x8x200xf32>
  %y = tosa.matmul %x, %w, %zp, %zp : (tensor<1x2x8xf32>, tensor<1x8x200xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x2x200xf32>
  return %y : tensor<1x2x200xf32>
}

// CHECK-LABEL: @infinite(
// CHECK: tosa.matmul
// LOG: @infinite: narrow-weights refused: a weight is not finite
func.func @infinite(%x: tensor<1x2x32xf32>) -> tensor<1x2x32xf32> {
  %zp = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %pair = "tosa.const"() <{values = dense<[[[0.5, 0x7F800000]]]> : tensor<1x1x2xf32>}> : () -> tensor<1x1x2xf32>
  %counts = tosa.const_shape {values = dense<[1, 32, 16]> : tensor<3xindex>} : () -> !tosa.shape<3>
  %w = tosa.tile %pair, %counts : (tensor<1x1x2xf32>, !tosa.shape<3>) -> tensor<1x32x32xf32>
  %y = tosa.matmul %x, %w, %zp, %zp : (tensor<1x2x32xf32>, tensor<1x32x32xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x2x32xf32>
  return %y : tensor<1x2x32xf32>
}

// CHECK-LABEL: @vocabulary_keeps_8_bits(
// CHECK: tosa.cast {{.*}} {tensormorph.narrow} : (tensor<1x32x4096xi8>)
// CHECK: tosa.mul
// CHECK: tosa.matmul {{.*}} {tensormorph.input_rounding = "blocks"}
// INT4-LABEL: @vocabulary_keeps_8_bits(
// INT4: tensormorph_vocabulary_keeps_8_bits{{.*}}: "0x{{........}}8082
func.func @vocabulary_keeps_8_bits(%x: tensor<1x2x32xf32>) -> tensor<1x2x4096xf32> {
  %zp = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %pair = "tosa.const"() <{values = dense<[[[0.5, -0.3]]]> : tensor<1x1x2xf32>}> : () -> tensor<1x1x2xf32>
  %counts = tosa.const_shape {values = dense<[1, 32, 2048]> : tensor<3xindex>} : () -> !tosa.shape<3>
  %w = tosa.tile %pair, %counts : (tensor<1x1x2xf32>, !tosa.shape<3>) -> tensor<1x32x4096xf32>
  %y = tosa.matmul %x, %w, %zp, %zp : (tensor<1x2x32xf32>, tensor<1x32x4096xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x2x4096xf32>
  return %y : tensor<1x2x4096xf32>
}
