// RUN: %pass(tensormorph-lower-precision{report=%t.json}) %s | %check-ops
// RUN: %decisions %t.json | FileCheck %s --check-prefix=LOG

// CHECK-LABEL: @marked(
// CHECK: tosa.matmul %arg0, %arg1, {{.*}} {tensormorph.attention, tensormorph.input_rounding = "bf16"}
// LOG: @marked: round-attention applied
func.func @marked(%p: tensor<2x4x4xf32>, %v: tensor<2x4x3xf32>) -> tensor<2x4x3xf32> {
  %zp = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %y = tosa.matmul %p, %v, %zp, %zp {tensormorph.attention} : (tensor<2x4x4xf32>, tensor<2x4x3xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<2x4x3xf32>
  return %y : tensor<2x4x3xf32>
}

// CHECK-LABEL: @other_product_of_variables(
// CHECK: tosa.matmul %arg0, %arg1, %0, %0 :
func.func @other_product_of_variables(%p: tensor<2x4x4xf32>, %v: tensor<2x4x3xf32>) -> tensor<2x4x3xf32> {
  %zp = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %y = tosa.matmul %p, %v, %zp, %zp : (tensor<2x4x4xf32>, tensor<2x4x3xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<2x4x3xf32>
  return %y : tensor<2x4x3xf32>
}
