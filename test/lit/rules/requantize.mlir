// RUN: %pass(tensormorph-fold-quantization{report=%t.json}) %s | %check-ops
// RUN: %decisions %t.json | FileCheck %s --check-prefix=LOG
// RUN: %pass(tensormorph-fold-quantization{fp-mode=strict report=%t.json}) %s -o /dev/null
// RUN: %decisions %t.json | FileCheck %s --check-prefix=STRICT

// CHECK-LABEL: @other_scale(
// CHECK: tosa.rescale %arg0
// LOG: @other_scale: requantize applied
// STRICT: @other_scale: requantize refused: not bit-exact
func.func @other_scale(%x: tensor<64xi8>) -> tensor<64xi8> {
  %shift = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %scale = "tosa.const"() <{values = dense<0.7312345> : tensor<1xf32>}> : () -> tensor<1xf32>
  %offset = "tosa.const"() <{values = dense<3.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %0 = tosa.cast %x : (tensor<64xi8>) -> tensor<64xf32>
  %1 = tosa.mul %0, %scale, %shift : (tensor<64xf32>, tensor<1xf32>, tensor<1xi8>) -> tensor<64xf32>
  %2 = tosa.add %1, %offset : (tensor<64xf32>, tensor<1xf32>) -> tensor<64xf32>
  %y = tosa.cast %2 : (tensor<64xf32>) -> tensor<64xi8>
  return %y : tensor<64xi8>
}

// CHECK-LABEL: @same_scale(
// CHECK: return %arg0
// LOG: @same_scale: requantize applied
func.func @same_scale(%x: tensor<64xi8>) -> tensor<64xi8> {
  %shift = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %scale = "tosa.const"() <{values = dense<1.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %offset = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %0 = tosa.cast %x : (tensor<64xi8>) -> tensor<64xf32>
  %1 = tosa.mul %0, %scale, %shift : (tensor<64xf32>, tensor<1xf32>, tensor<1xi8>) -> tensor<64xf32>
  %2 = tosa.add %1, %offset : (tensor<64xf32>, tensor<1xf32>) -> tensor<64xf32>
  %y = tosa.cast %2 : (tensor<64xf32>) -> tensor<64xi8>
  return %y : tensor<64xi8>
}

// CHECK-LABEL: @every_other_result_is_a_half(
// CHECK-COUNT-4: = tosa.
// LOG: @every_other_result_is_a_half: requantize refused: halves would be common
func.func @every_other_result_is_a_half(%x: tensor<64xi8>) -> tensor<64xi8> {
  %shift = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %scale = "tosa.const"() <{values = dense<0.5> : tensor<1xf32>}> : () -> tensor<1xf32>
  %offset = "tosa.const"() <{values = dense<3.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %0 = tosa.cast %x : (tensor<64xi8>) -> tensor<64xf32>
  %1 = tosa.mul %0, %scale, %shift : (tensor<64xf32>, tensor<1xf32>, tensor<1xi8>) -> tensor<64xf32>
  %2 = tosa.add %1, %offset : (tensor<64xf32>, tensor<1xf32>) -> tensor<64xf32>
  %y = tosa.cast %2 : (tensor<64xf32>) -> tensor<64xi8>
  return %y : tensor<64xi8>
}

// CHECK-LABEL: @offset_between_steps(
// CHECK-COUNT-4: = tosa.
// LOG: @offset_between_steps: requantize refused: the offset is no whole number
func.func @offset_between_steps(%x: tensor<64xi8>) -> tensor<64xi8> {
  %shift = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %scale = "tosa.const"() <{values = dense<0.7312345> : tensor<1xf32>}> : () -> tensor<1xf32>
  %offset = "tosa.const"() <{values = dense<0.3> : tensor<1xf32>}> : () -> tensor<1xf32>
  %0 = tosa.cast %x : (tensor<64xi8>) -> tensor<64xf32>
  %1 = tosa.mul %0, %scale, %shift : (tensor<64xf32>, tensor<1xf32>, tensor<1xi8>) -> tensor<64xf32>
  %2 = tosa.add %1, %offset : (tensor<64xf32>, tensor<1xf32>) -> tensor<64xf32>
  %y = tosa.cast %2 : (tensor<64xf32>) -> tensor<64xi8>
  return %y : tensor<64xi8>
}
