// RUN: %pass(tensormorph-fold-constants{report=%t.json}) %s > %t.mlir
// RUN: cat %t.mlir | %check-ops
// RUN: %decisions %t.json | FileCheck %s --check-prefix=LOG
// RUN: FileCheck %s --check-prefix=VALUE < %t.mlir
// RUN: %pass(tensormorph-fold-constants{fp-mode=strict report=%t.json}) %s -o /dev/null
// RUN: %decisions %t.json | FileCheck %s --check-prefix=STRICT

// CHECK-LABEL: @broadcasts_both(
// VALUE-LABEL: @broadcasts_both(
// VALUE{LITERAL}: dense<[[5.000000e-01, -2.000000e+00], [1.500000e+00, -1.000000e+00]]> : tensor<2x2xf32>
// LOG: @broadcasts_both: fold-elementwise applied
// STRICT: @broadcasts_both: fold-elementwise applied
func.func @broadcasts_both() -> tensor<2x2xf32> {
  %0 = "tosa.const"() <{values = dense<[[1.0], [2.0]]> : tensor<2x1xf32>}> : () -> tensor<2x1xf32>
  %1 = "tosa.const"() <{values = dense<[[0.5, 3.0]]> : tensor<1x2xf32>}> : () -> tensor<1x2xf32>
  %2 = tosa.sub %0, %1 : (tensor<2x1xf32>, tensor<1x2xf32>) -> tensor<2x2xf32>
  return %2 : tensor<2x2xf32>
}

// CHECK-LABEL: @exact_root(
// VALUE-LABEL: @exact_root(
// VALUE: dense<[5.000000e-01, 2.000000e+00]> : tensor<2xf32>
// LOG: @exact_root: fold-elementwise applied
// STRICT: @exact_root: fold-elementwise applied
func.func @exact_root() -> tensor<2xf32> {
  %0 = "tosa.const"() <{values = dense<[4.0, 0.25]> : tensor<2xf32>}> : () -> tensor<2xf32>
  %1 = tosa.rsqrt %0 : (tensor<2xf32>) -> tensor<2xf32>
  return %1 : tensor<2xf32>
}

// CHECK-LABEL: @approximated(
// VALUE-LABEL: @approximated(
// VALUE: dense<[2.71828175, 7.3890562]> : tensor<2xf32>
// LOG: @approximated: fold-elementwise applied
// STRICT: @approximated: fold-elementwise refused: not bit-exact
func.func @approximated() -> tensor<2xf32> {
  %0 = "tosa.const"() <{values = dense<[1.0, 2.0]> : tensor<2xf32>}> : () -> tensor<2xf32>
  %1 = tosa.exp %0 : (tensor<2xf32>) -> tensor<2xf32>
  return %1 : tensor<2xf32>
}

// CHECK-LABEL: @f16_ties_to_even(
// VALUE-LABEL: @f16_ties_to_even(
// VALUE: dense<[2.048000e+03, 2.052000e+03, 0x7C00, 0.000000e+00, 1.192090e-07]> : tensor<5xf16>
// LOG: @f16_ties_to_even: fold-elementwise applied
func.func @f16_ties_to_even() -> tensor<5xf16> {
  %0 = "tosa.const"() <{values = dense<[2049.0, 2051.0, 6.552000e+04, 2.98023224E-8, 8.94069671E-8]> : tensor<5xf32>}> : () -> tensor<5xf32>
  %1 = tosa.cast %0 : (tensor<5xf32>) -> tensor<5xf16>
  return %1 : tensor<5xf16>
}

// CHECK-LABEL: @bf16_ties_to_even(
// VALUE-LABEL: @bf16_ties_to_even(
// VALUE: dense<[2.560000e+02, 2.600000e+02]> : tensor<2xbf16>
// LOG: @bf16_ties_to_even: fold-elementwise applied
func.func @bf16_ties_to_even() -> tensor<2xbf16> {
  %0 = "tosa.const"() <{values = dense<[257.0, 259.0]> : tensor<2xf32>}> : () -> tensor<2xf32>
  %1 = tosa.cast %0 : (tensor<2xf32>) -> tensor<2xbf16>
  return %1 : tensor<2xbf16>
}

// CHECK-LABEL: @float_to_int_saturates(
// VALUE-LABEL: @float_to_int_saturates(
// VALUE: dense<[0, 2, -2, 127, -128]> : tensor<5xi8>
// LOG: @float_to_int_saturates: fold-elementwise applied
func.func @float_to_int_saturates() -> tensor<5xi8> {
  %0 = "tosa.const"() <{values = dense<[0.5, 1.5, -2.5, 300.0, 0xFF800000]> : tensor<5xf32>}> : () -> tensor<5xf32>
  %1 = tosa.cast %0 : (tensor<5xf32>) -> tensor<5xi8>
  return %1 : tensor<5xi8>
}

// CHECK-LABEL: @int_cast_wraps(
// VALUE-LABEL: @int_cast_wraps(
// VALUE: dense<[44, 127]> : tensor<2xi8>
// LOG: @int_cast_wraps: fold-elementwise applied
func.func @int_cast_wraps() -> tensor<2xi8> {
  %0 = "tosa.const"() <{values = dense<[300, -129]> : tensor<2xi32>}> : () -> tensor<2xi32>
  %1 = tosa.cast %0 : (tensor<2xi32>) -> tensor<2xi8>
  return %1 : tensor<2xi8>
}

// CHECK-LABEL: @true_is_one(
// VALUE-LABEL: @true_is_one(
// VALUE: dense<[1.000000e+00, 0.000000e+00]> : tensor<2xf32>
// LOG: @true_is_one: fold-elementwise applied
func.func @true_is_one() -> tensor<2xf32> {
  %0 = "tosa.const"() <{values = dense<[true, false]> : tensor<2xi1>}> : () -> tensor<2xi1>
  %1 = tosa.cast %0 : (tensor<2xi1>) -> tensor<2xf32>
  return %1 : tensor<2xf32>
}

// CHECK-LABEL: @int8_product_widens(
// VALUE-LABEL: @int8_product_widens(
// VALUE: dense<[-7700, 385]> : tensor<2xi32>
// LOG: @int8_product_widens: fold-elementwise applied
func.func @int8_product_widens() -> tensor<2xi32> {
  %0 = "tosa.const"() <{values = dense<[-100, 5]> : tensor<2xi8>}> : () -> tensor<2xi8>
  %1 = "tosa.const"() <{values = dense<77> : tensor<1xi8>}> : () -> tensor<1xi8>
  %2 = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %3 = tosa.mul %0, %1, %2 : (tensor<2xi8>, tensor<1xi8>, tensor<1xi8>) -> tensor<2xi32>
  return %3 : tensor<2xi32>
}

// CHECK-LABEL: @shifted_mul_rounds(
// VALUE-LABEL: @shifted_mul_rounds(
// VALUE: dense<[2, -1]> : tensor<2xi32>
// LOG: @shifted_mul_rounds: fold-elementwise applied
func.func @shifted_mul_rounds() -> tensor<2xi32> {
  %0 = "tosa.const"() <{values = dense<[3, -3]> : tensor<2xi32>}> : () -> tensor<2xi32>
  %1 = "tosa.const"() <{values = dense<1> : tensor<1xi32>}> : () -> tensor<1xi32>
  %2 = "tosa.const"() <{values = dense<1> : tensor<1xi8>}> : () -> tensor<1xi8>
  %3 = tosa.mul %0, %1, %2 : (tensor<2xi32>, tensor<1xi32>, tensor<1xi8>) -> tensor<2xi32>
  return %3 : tensor<2xi32>
}

// CHECK-LABEL: @division_truncates(
// VALUE-LABEL: @division_truncates(
// VALUE: dense<[3, -3]> : tensor<2xi32>
// LOG: @division_truncates: fold-elementwise applied
func.func @division_truncates() -> tensor<2xi32> {
  %0 = "tosa.const"() <{values = dense<[7, -7]> : tensor<2xi32>}> : () -> tensor<2xi32>
  %1 = "tosa.const"() <{values = dense<2> : tensor<1xi32>}> : () -> tensor<1xi32>
  %2 = tosa.intdiv %0, %1 : (tensor<2xi32>, tensor<1xi32>) -> tensor<2xi32>
  return %2 : tensor<2xi32>
}

// CHECK-LABEL: @int8_negate_saturates(
// VALUE-LABEL: @int8_negate_saturates(
// VALUE: dense<[127, -5]> : tensor<2xi8>
// LOG: @int8_negate_saturates: fold-elementwise applied
func.func @int8_negate_saturates() -> tensor<2xi8> {
  %0 = "tosa.const"() <{values = dense<[-128, 5]> : tensor<2xi8>}> : () -> tensor<2xi8>
  %1 = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %2 = tosa.negate %0, %1, %1 : (tensor<2xi8>, tensor<1xi8>, tensor<1xi8>) -> tensor<2xi8>
  return %2 : tensor<2xi8>
}

// CHECK-LABEL: @logical_shift(
// VALUE-LABEL: @logical_shift(
// VALUE: dense<[64, 2]> : tensor<2xi8>
// LOG: @logical_shift: fold-elementwise applied
func.func @logical_shift() -> tensor<2xi8> {
  %0 = "tosa.const"() <{values = dense<[-128, 5]> : tensor<2xi8>}> : () -> tensor<2xi8>
  %1 = "tosa.const"() <{values = dense<1> : tensor<1xi8>}> : () -> tensor<1xi8>
  %2 = tosa.logical_right_shift %0, %1 : (tensor<2xi8>, tensor<1xi8>) -> tensor<2xi8>
  return %2 : tensor<2xi8>
}

// CHECK-LABEL: @leading_zeros(
// VALUE-LABEL: @leading_zeros(
// VALUE: dense<[32, 31, 0]> : tensor<3xi32>
// LOG: @leading_zeros: fold-elementwise applied
func.func @leading_zeros() -> tensor<3xi32> {
  %0 = "tosa.const"() <{values = dense<[0, 1, -1]> : tensor<3xi32>}> : () -> tensor<3xi32>
  %1 = tosa.clz %0 : (tensor<3xi32>) -> tensor<3xi32>
  return %1 : tensor<3xi32>
}

// CHECK-LABEL: @compare_and_select(
// VALUE-LABEL: @compare_and_select(
// VALUE: dense<[4.000000e+00, 5.000000e+00, 7.000000e+00]> : tensor<3xf32>
// LOG: @compare_and_select: fold-elementwise applied
func.func @compare_and_select() -> tensor<3xf32> {
  %0 = "tosa.const"() <{values = dense<[1.0, 0x7FC00000, 3.0]> : tensor<3xf32>}> : () -> tensor<3xf32>
  %1 = "tosa.const"() <{values = dense<2.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %2 = tosa.greater %0, %1 : (tensor<3xf32>, tensor<1xf32>) -> tensor<3xi1>
  %3 = "tosa.const"() <{values = dense<7.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %4 = "tosa.const"() <{values = dense<[4.0, 5.0, 6.0]> : tensor<3xf32>}> : () -> tensor<3xf32>
  %5 = tosa.select %2, %3, %4 : (tensor<3xi1>, tensor<1xf32>, tensor<3xf32>) -> tensor<3xf32>
  return %5 : tensor<3xf32>
}

// CHECK-LABEL: @maximum_ignores_nan(
// VALUE-LABEL: @maximum_ignores_nan(
// VALUE: dense<[1.000000e+00, 3.000000e+00]> : tensor<2xf32>
// LOG: @maximum_ignores_nan: fold-elementwise applied
func.func @maximum_ignores_nan() -> tensor<2xf32> {
  %0 = "tosa.const"() <{values = dense<[0x7FC00000, 3.0]> : tensor<2xf32>}> : () -> tensor<2xf32>
  %1 = "tosa.const"() <{values = dense<1.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %2 = tosa.maximum %0, %1 {nan_mode = IGNORE} : (tensor<2xf32>, tensor<1xf32>) -> tensor<2xf32>
  return %2 : tensor<2xf32>
}

// CHECK-LABEL: @rescale(
// VALUE-LABEL: @rescale(
// VALUE{LITERAL}: dense<[[54, 127]]> : tensor<1x2xi8>
// LOG: @rescale: fold-elementwise applied
func.func @rescale() -> tensor<1x2xi8> {
  %0 = "tosa.const"() <{values = dense<[[101, 4000]]> : tensor<1x2xi32>}> : () -> tensor<1x2xi32>
  %1 = "tosa.const"() <{values = dense<1073741824> : tensor<2xi32>}> : () -> tensor<2xi32>
  %2 = "tosa.const"() <{values = dense<[31, 32]> : tensor<2xi8>}> : () -> tensor<2xi8>
  %3 = "tosa.const"() <{values = dense<0> : tensor<1xi32>}> : () -> tensor<1xi32>
  %4 = "tosa.const"() <{values = dense<3> : tensor<1xi8>}> : () -> tensor<1xi8>
  %5 = tosa.rescale %0, %1, %2, %3, %4 {input_unsigned = false, output_unsigned = false, per_channel = true, rounding_mode = SINGLE_ROUND, scale32 = true} : (tensor<1x2xi32>, tensor<2xi32>, tensor<2xi8>, tensor<1xi32>, tensor<1xi8>) -> tensor<1x2xi8>
  return %5 : tensor<1x2xi8>
}

// CHECK-LABEL: @division_by_zero(
// CHECK: tosa.intdiv
// LOG: @division_by_zero: fold-elementwise refused: TOSA does not define
func.func @division_by_zero() -> tensor<2xi32> {
  %0 = "tosa.const"() <{values = dense<[7, 1]> : tensor<2xi32>}> : () -> tensor<2xi32>
  %1 = "tosa.const"() <{values = dense<[0, 1]> : tensor<2xi32>}> : () -> tensor<2xi32>
  %2 = tosa.intdiv %0, %1 : (tensor<2xi32>, tensor<2xi32>) -> tensor<2xi32>
  return %2 : tensor<2xi32>
}

// CHECK-LABEL: @overflow(
// CHECK: tosa.add
// LOG: @overflow: fold-elementwise refused: TOSA does not define
func.func @overflow() -> tensor<1xi32> {
  %0 = "tosa.const"() <{values = dense<2147483647> : tensor<1xi32>}> : () -> tensor<1xi32>
  %1 = "tosa.const"() <{values = dense<1> : tensor<1xi32>}> : () -> tensor<1xi32>
  %2 = tosa.add %0, %1 : (tensor<1xi32>, tensor<1xi32>) -> tensor<1xi32>
  return %2 : tensor<1xi32>
}

// CHECK-LABEL: @outer_sum(
// CHECK: tosa.add
// LOG: @outer_sum: fold-elementwise refused: the result would exceed
func.func @outer_sum() -> tensor<20x20xf32> {
  %0 = "tosa.const"() <{values = dense<[[-1.125], [0.125], [1.375], [-0.125], [1.125], [-0.375], [0.875], [-0.625], [0.625], [-0.875], [0.375], [-1.125], [0.125], [1.375], [-0.125], [1.125], [-0.375], [0.875], [-0.625], [0.625]]> : tensor<20x1xf32>}> : () -> tensor<20x1xf32>
  %1 = "tosa.const"() <{values = dense<[[-1.125, 0.125, 1.375, -0.125, 1.125, -0.375, 0.875, -0.625, 0.625, -0.875, 0.375, -1.125, 0.125, 1.375, -0.125, 1.125, -0.375, 0.875, -0.625, 0.625]]> : tensor<1x20xf32>}> : () -> tensor<1x20xf32>
  %2 = tosa.add %0, %1 : (tensor<20x1xf32>, tensor<1x20xf32>) -> tensor<20x20xf32>
  return %2 : tensor<20x20xf32>
}
