// RUN: %pass(tensormorph-fold-constants{report=%t.json}) %s > %t.mlir
// RUN: cat %t.mlir | %check-ops
// RUN: %decisions %t.json | FileCheck %s --check-prefix=LOG
// RUN: FileCheck %s --check-prefix=VALUE < %t.mlir
// RUN: %pass(tensormorph-fold-constants{fp-mode=strict report=%t.json}) %s -o /dev/null
// RUN: %decisions %t.json | FileCheck %s --check-prefix=STRICT

// CHECK-LABEL: @exact_sum(
// VALUE-LABEL: @exact_sum(
// VALUE{LITERAL}: dense<[[[6.000000e+00, 9.000000e+00]], [[2.400000e+01, 2.700000e+01]]]> : tensor<2x1x2xf32>
// LOG: @exact_sum: fold-reduction applied
// STRICT: @exact_sum: fold-reduction applied
func.func @exact_sum() -> tensor<2x1x2xf32> {
  %0 = "tosa.const"() <{values = dense<[[[0.0, 1.0], [2.0, 3.0], [4.0, 5.0]], [[6.0, 7.0], [8.0, 9.0], [10.0, 11.0]]]> : tensor<2x3x2xf32>}> : () -> tensor<2x3x2xf32>
  %1 = tosa.reduce_sum %0 {axis = 1 : i32} : (tensor<2x3x2xf32>) -> tensor<2x1x2xf32>
  return %1 : tensor<2x1x2xf32>
}

// CHECK-LABEL: @rounded_sum(
// VALUE-LABEL: @rounded_sum(
// VALUE: dense<0x4B800001> : tensor<1xf32>
// LOG: @rounded_sum: fold-reduction applied
// STRICT: @rounded_sum: fold-reduction refused: not bit-exact
func.func @rounded_sum() -> tensor<1xf32> {
  %0 = "tosa.const"() <{values = dense<[0x4B800000, 1.0, 1.0]> : tensor<3xf32>}> : () -> tensor<3xf32>
  %1 = tosa.reduce_sum %0 {axis = 0 : i32} : (tensor<3xf32>) -> tensor<1xf32>
  return %1 : tensor<1xf32>
}

// CHECK-LABEL: @splat_product(
// VALUE-LABEL: @splat_product(
// VALUE: dense<8.000000e+00> : tensor<2x1xf32>
// LOG: @splat_product: fold-reduction applied
func.func @splat_product() -> tensor<2x1xf32> {
  %0 = "tosa.const"() <{values = dense<2.0> : tensor<2x3xf32>}> : () -> tensor<2x3xf32>
  %1 = tosa.reduce_product %0 {axis = 1 : i32} : (tensor<2x3xf32>) -> tensor<2x1xf32>
  return %1 : tensor<2x1xf32>
}

// CHECK-LABEL: @signed_minimum(
// VALUE-LABEL: @signed_minimum(
// VALUE: dense<-4> : tensor<1xi8>
// LOG: @signed_minimum: fold-reduction applied
func.func @signed_minimum() -> tensor<1xi8> {
  %0 = "tosa.const"() <{values = dense<[3, -4, 1]> : tensor<3xi8>}> : () -> tensor<3xi8>
  %1 = tosa.reduce_min %0 {axis = 0 : i32} : (tensor<3xi8>) -> tensor<1xi8>
  return %1 : tensor<1xi8>
}

// CHECK-LABEL: @any(
// VALUE-LABEL: @any(
// VALUE{LITERAL}: dense<[[false], [true]]> : tensor<2x1xi1>
// LOG: @any: fold-reduction applied
func.func @any() -> tensor<2x1xi1> {
  %0 = "tosa.const"() <{values = dense<[[false, false, false], [false, true, false]]> : tensor<2x3xi1>}> : () -> tensor<2x3xi1>
  %1 = tosa.reduce_any %0 {axis = 1 : i32} : (tensor<2x3xi1>) -> tensor<2x1xi1>
  return %1 : tensor<2x1xi1>
}

// CHECK-LABEL: @argmax_takes_the_first(
// VALUE-LABEL: @argmax_takes_the_first(
// VALUE: dense<[1, 0]> : tensor<2xi32>
// LOG: @argmax_takes_the_first: fold-reduction applied
func.func @argmax_takes_the_first() -> tensor<2xi32> {
  %0 = "tosa.const"() <{values = dense<[[1.0, 5.0, 5.0], [7.0, 2.0, 7.0]]> : tensor<2x3xf32>}> : () -> tensor<2x3xf32>
  %1 = tosa.argmax %0 {axis = 1 : i32} : (tensor<2x3xf32>) -> tensor<2xi32>
  return %1 : tensor<2xi32>
}

// CHECK-LABEL: @matmul(
// VALUE-LABEL: @matmul(
// VALUE{LITERAL}: dense<[[[2, 2], [11, 38]]]> : tensor<1x2x2xi32>
// LOG: @matmul: fold-reduction applied
func.func @matmul() -> tensor<1x2x2xi32> {
  %0 = "tosa.const"() <{values = dense<[[[0, 1, 2], [3, 4, 5]]]> : tensor<1x2x3xi8>}> : () -> tensor<1x2x3xi8>
  %1 = "tosa.const"() <{values = dense<[[[0, 3], [1, 4], [2, 5]]]> : tensor<1x3x2xi8>}> : () -> tensor<1x3x2xi8>
  %2 = "tosa.const"() <{values = dense<1> : tensor<1xi8>}> : () -> tensor<1xi8>
  %3 = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %4 = tosa.matmul %0, %1, %2, %3 : (tensor<1x2x3xi8>, tensor<1x3x2xi8>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x2x2xi32>
  return %4 : tensor<1x2x2xi32>
}

// CHECK-LABEL: @overflow(
// CHECK: tosa.reduce_sum
// LOG: @overflow: fold-reduction refused: TOSA does not define
func.func @overflow() -> tensor<1xi32> {
  %0 = "tosa.const"() <{values = dense<[2147483647, 1]> : tensor<2xi32>}> : () -> tensor<2xi32>
  %1 = tosa.reduce_sum %0 {axis = 0 : i32} : (tensor<2xi32>) -> tensor<1xi32>
  return %1 : tensor<1xi32>
}
