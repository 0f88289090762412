// RUN: %pass(tensormorph-fold-quantization{report=%t.json}) %s | %check-ops
// RUN: %decisions %t.json | FileCheck %s --check-prefix=LOG
// RUN: %pass(tensormorph-fold-quantization{fp-mode=strict report=%t.json}) %s -o /dev/null
// RUN: %decisions %t.json | FileCheck %s --check-prefix=STRICT

// CHECK-LABEL: @scale_for_each_output(
// CHECK: tosa.matmul %arg0, {{.*}} -> tensor<1x4x2xi32>
// CHECK: tosa.cast
// CHECK: tosa.mul
// LOG: @scale_for_each_output: integer-product applied
// STRICT: @scale_for_each_output: integer-product refused: not bit-exact
func.func @scale_for_each_output(%x: tensor<1x4x3xi8>) -> tensor<1x4x2xf32> {
  %shift = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %zp = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %zero = "tosa.const"() <{values = dense<-7.0> : tensor<1x1x1xf32>}> : () -> tensor<1x1x1xf32>
  %step = "tosa.const"() <{values = dense<0.25> : tensor<1x1x1xf32>}> : () -> tensor<1x1x1xf32>
  %w = "tosa.const"() <{values = dense<[[[1, -2], [127, 4], [-128, 6]]]> : tensor<1x3x2xi8>}> : () -> tensor<1x3x2xi8>
  %steps = "tosa.const"() <{values = dense<[[[0.5, 0.3]]]> : tensor<1x1x2xf32>}> : () -> tensor<1x1x2xf32>
  %0 = tosa.cast %x : (tensor<1x4x3xi8>) -> tensor<1x4x3xf32>
  %1 = tosa.sub %0, %zero : (tensor<1x4x3xf32>, tensor<1x1x1xf32>) -> tensor<1x4x3xf32>
  %2 = tosa.mul %1, %step, %shift : (tensor<1x4x3xf32>, tensor<1x1x1xf32>, tensor<1xi8>) -> tensor<1x4x3xf32>
  %3 = tosa.cast %w : (tensor<1x3x2xi8>) -> tensor<1x3x2xf32>
  %4 = tosa.mul %3, %steps, %shift : (tensor<1x3x2xf32>, tensor<1x1x2xf32>, tensor<1xi8>) -> tensor<1x3x2xf32>
  %y = tosa.matmul %2, %4, %zp, %zp : (tensor<1x4x3xf32>, tensor<1x3x2xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x4x2xf32>
  return %y : tensor<1x4x2xf32>
}

// CHECK-LABEL: @scale_along_the_sum(
// CHECK-COUNT-6: = tosa.
// LOG: @scale_along_the_sum: integer-product refused: a scale varies among the terms
func.func @scale_along_the_sum(%x: tensor<1x4x3xi8>) -> tensor<1x4x2xf32> {
  %shift = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %zp = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %zero = "tosa.const"() <{values = dense<-7.0> : tensor<1x1x1xf32>}> : () -> tensor<1x1x1xf32>
  %step = "tosa.const"() <{values = dense<0.25> : tensor<1x1x1xf32>}> : () -> tensor<1x1x1xf32>
  %w = "tosa.const"() <{values = dense<[[[1, -2], [127, 4], [-128, 6]]]> : tensor<1x3x2xi8>}> : () -> tensor<1x3x2xi8>
  %steps = "tosa.const"() <{values = dense<[[[0.5], [0.3], [0.1]]]> : tensor<1x3x1xf32>}> : () -> tensor<1x3x1xf32>
  %0 = tosa.cast %x : (tensor<1x4x3xi8>) -> tensor<1x4x3xf32>
  %1 = tosa.sub %0, %zero : (tensor<1x4x3xf32>, tensor<1x1x1xf32>) -> tensor<1x4x3xf32>
  %2 = tosa.mul %1, %step, %shift : (tensor<1x4x3xf32>, tensor<1x1x1xf32>, tensor<1xi8>) -> tensor<1x4x3xf32>
  %3 = tosa.cast %w : (tensor<1x3x2xi8>) -> tensor<1x3x2xf32>
  %4 = tosa.mul %3, %steps, %shift : (tensor<1x3x2xf32>, tensor<1x3x1xf32>, tensor<1xi8>) -> tensor<1x3x2xf32>
  %y = tosa.matmul %2, %4, %zp, %zp : (tensor<1x4x3xf32>, tensor<1x3x2xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x4x2xf32>
  return %y : tensor<1x4x2xf32>
}

// CHECK-LABEL: @zero_between_two_steps(
// CHECK-COUNT-6: = tosa.
// LOG: @zero_between_two_steps: integer-product refused: a factor has no single zero point
func.func @zero_between_two_steps(%x: tensor<1x4x3xi8>) -> tensor<1x4x2xf32> {
  %shift = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %zp = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %zero = "tosa.const"() <{values = dense<0.5> : tensor<1x1x1xf32>}> : () -> tensor<1x1x1xf32>
  %step = "tosa.const"() <{values = dense<0.25> : tensor<1x1x1xf32>}> : () -> tensor<1x1x1xf32>
  %w = "tosa.const"() <{values = dense<[[[1, -2], [127, 4], [-128, 6]]]> : tensor<1x3x2xi8>}> : () -> tensor<1x3x2xi8>
  %steps = "tosa.const"() <{values = dense<[[[0.5, 0.3]]]> : tensor<1x1x2xf32>}> : () -> tensor<1x1x2xf32>
  %0 = tosa.cast %x : (tensor<1x4x3xi8>) -> tensor<1x4x3xf32>
  %1 = tosa.sub %0, %zero : (tensor<1x4x3xf32>, tensor<1x1x1xf32>) -> tensor<1x4x3xf32>
  %2 = tosa.mul %1, %step, %shift : (tensor<1x4x3xf32>, tensor<1x1x1xf32>, tensor<1xi8>) -> tensor<1x4x3xf32>
  %3 = tosa.cast %w : (tensor<1x3x2xi8>) -> tensor<1x3x2xf32>
  %4 = tosa.mul %3, %steps, %shift : (tensor<1x3x2xf32>, tensor<1x1x2xf32>, tensor<1xi8>) -> tensor<1x3x2xf32>
  %y = tosa.matmul %2, %4, %zp, %zp : (tensor<1x4x3xf32>, tensor<1x3x2xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x4x2xf32>
  return %y : tensor<1x4x2xf32>
}
