// RUN: %pass(tensormorph-fold-algebraic{report=%t.json}) %s > %t.mlir
// RUN: cat %t.mlir | %check-ops
// RUN: %decisions %t.json | FileCheck %s --check-prefix=LOG
// RUN: FileCheck %s --check-prefix=VALUE < %t.mlir
// RUN: %pass(tensormorph-fold-algebraic{fp-mode=strict report=%t.json}) %s -o /dev/null
// RUN: %decisions %t.json | FileCheck %s --check-prefix=STRICT

// CHECK-LABEL: @five_ops(
// CHECK: tosa.mul %arg0
// CHECK: tosa.add
// VALUE-LABEL: @five_ops(
// VALUE{LITERAL}: dense<[[2.000000e+00, 4.000000e+00, 6.000000e+00]]> : tensor<1x3xf32>
// VALUE{LITERAL}: dense<[[5.000000e-01, 2.500000e+00, 4.500000e+00], [-1.500000e+00, 5.000000e-01, 2.500000e+00]]> : tensor<2x3xf32>
// LOG: @five_ops: collapse-chain applied
// STRICT: @five_ops: collapse-chain refused: not bit-exact
func.func @five_ops(%arg0: tensor<2x3xf32>) -> tensor<2x3xf32> {
  %0 = "tosa.const"() <{values = dense<1.0> : tensor<1x1xf32>}> : () -> tensor<1x1xf32>
  %1 = tosa.add %arg0, %0 : (tensor<2x3xf32>, tensor<1x1xf32>) -> tensor<2x3xf32>
  %2 = "tosa.const"() <{values = dense<[[1.0, 2.0, 3.0]]> : tensor<1x3xf32>}> : () -> tensor<1x3xf32>
  %3 = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %4 = tosa.mul %1, %2, %3 : (tensor<2x3xf32>, tensor<1x3xf32>, tensor<1xi8>) -> tensor<2x3xf32>
  %5 = "tosa.const"() <{values = dense<[[1.0], [2.0]]> : tensor<2x1xf32>}> : () -> tensor<2x1xf32>
  %6 = tosa.sub %4, %5 : (tensor<2x3xf32>, tensor<2x1xf32>) -> tensor<2x3xf32>
  %7 = "tosa.const"() <{values = dense<2.0> : tensor<1x1xf32>}> : () -> tensor<1x1xf32>
  %8 = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %9 = tosa.mul %6, %7, %8 : (tensor<2x3xf32>, tensor<1x1xf32>, tensor<1xi8>) -> tensor<2x3xf32>
  %10 = "tosa.const"() <{values = dense<0.5> : tensor<1x1xf32>}> : () -> tensor<1x1xf32>
  %11 = tosa.add %9, %10 : (tensor<2x3xf32>, tensor<1x1xf32>) -> tensor<2x3xf32>
  return %11 : tensor<2x3xf32>
}

// CHECK-LABEL: @one_sub(
// CHECK: tosa.sub %0, %arg0
// VALUE-LABEL: @one_sub(
// VALUE: dense<3.000000e+00> : tensor<1x1xf32>
// LOG: @one_sub: collapse-chain applied
func.func @one_sub(%arg0: tensor<2x3xf32>) -> tensor<2x3xf32> {
  %0 = "tosa.const"() <{values = dense<2.0> : tensor<1x1xf32>}> : () -> tensor<1x1xf32>
  %1 = tosa.add %arg0, %0 : (tensor<2x3xf32>, tensor<1x1xf32>) -> tensor<2x3xf32>
  %2 = "tosa.const"() <{values = dense<5.0> : tensor<1x1xf32>}> : () -> tensor<1x1xf32>
  %3 = tosa.sub %2, %1 : (tensor<1x1xf32>, tensor<2x3xf32>) -> tensor<2x3xf32>
  return %3 : tensor<2x3xf32>
}

// CHECK-LABEL: @cancels(
// CHECK: return %arg0
// LOG: @cancels: collapse-chain applied
func.func @cancels(%arg0: tensor<2x3xf32>) -> tensor<2x3xf32> {
  %0 = "tosa.const"() <{values = dense<4.0> : tensor<1x1xf32>}> : () -> tensor<1x1xf32>
  %1 = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %2 = tosa.mul %arg0, %0, %1 : (tensor<2x3xf32>, tensor<1x1xf32>, tensor<1xi8>) -> tensor<2x3xf32>
  %3 = "tosa.const"() <{values = dense<0.25> : tensor<1x1xf32>}> : () -> tensor<1x1xf32>
  %4 = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %5 = tosa.mul %2, %3, %4 : (tensor<2x3xf32>, tensor<1x1xf32>, tensor<1xi8>) -> tensor<2x3xf32>
  return %5 : tensor<2x3xf32>
}

// CHECK-LABEL: @integers(
// CHECK: tosa.add %arg0
// VALUE-LABEL: @integers(
// VALUE: dense<5> : tensor<1x1xi32>
// LOG: @integers: collapse-chain applied
// STRICT: @integers: collapse-chain applied
func.func @integers(%arg0: tensor<2x3xi32>) -> tensor<2x3xi32> {
  %0 = "tosa.const"() <{values = dense<7> : tensor<1x1xi32>}> : () -> tensor<1x1xi32>
  %1 = tosa.add %arg0, %0 : (tensor<2x3xi32>, tensor<1x1xi32>) -> tensor<2x3xi32>
  %2 = "tosa.const"() <{values = dense<2> : tensor<1x1xi32>}> : () -> tensor<1x1xi32>
  %3 = tosa.sub %1, %2 : (tensor<2x3xi32>, tensor<1x1xi32>) -> tensor<2x3xi32>
  return %3 : tensor<2x3xi32>
}

// CHECK-LABEL: @shifted_muls(
// CHECK: tosa.mul
// CHECK: tosa.mul
func.func @shifted_muls(%arg0: tensor<2x3xi32>) -> tensor<2x3xi32> {
  %0 = "tosa.const"() <{values = dense<3> : tensor<1x1xi32>}> : () -> tensor<1x1xi32>
  %1 = "tosa.const"() <{values = dense<1> : tensor<1xi8>}> : () -> tensor<1xi8>
  %2 = tosa.mul %arg0, %0, %1 : (tensor<2x3xi32>, tensor<1x1xi32>, tensor<1xi8>) -> tensor<2x3xi32>
  %3 = "tosa.const"() <{values = dense<3> : tensor<1x1xi32>}> : () -> tensor<1x1xi32>
  %4 = "tosa.const"() <{values = dense<1> : tensor<1xi8>}> : () -> tensor<1xi8>
  %5 = tosa.mul %2, %3, %4 : (tensor<2x3xi32>, tensor<1x1xi32>, tensor<1xi8>) -> tensor<2x3xi32>
  return %5 : tensor<2x3xi32>
}

// CHECK-LABEL: @f16_overflow(
// CHECK: tosa.mul
// CHECK: tosa.mul
// LOG: @f16_overflow: collapse-chain refused: the combined constant would overflow
func.func @f16_overflow(%arg0: tensor<2x3xf16>) -> tensor<2x3xf16> {
  %0 = "tosa.const"() <{values = dense<300.0> : tensor<1x1xf16>}> : () -> tensor<1x1xf16>
  %1 = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %2 = tosa.mul %arg0, %0, %1 : (tensor<2x3xf16>, tensor<1x1xf16>, tensor<1xi8>) -> tensor<2x3xf16>
  %3 = "tosa.const"() <{values = dense<300.0> : tensor<1x1xf16>}> : () -> tensor<1x1xf16>
  %4 = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %5 = tosa.mul %2, %3, %4 : (tensor<2x3xf16>, tensor<1x1xf16>, tensor<1xi8>) -> tensor<2x3xf16>
  return %5 : tensor<2x3xf16>
}

// CHECK-LABEL: @middle_also_returned(
// CHECK: tosa.add
// CHECK: tosa.add
func.func @middle_also_returned(%arg0: tensor<2x3xf32>) -> (tensor<2x3xf32>, tensor<2x3xf32>) {
  %0 = "tosa.const"() <{values = dense<1.0> : tensor<1x1xf32>}> : () -> tensor<1x1xf32>
  %1 = tosa.add %arg0, %0 : (tensor<2x3xf32>, tensor<1x1xf32>) -> tensor<2x3xf32>
  %2 = "tosa.const"() <{values = dense<2.0> : tensor<1x1xf32>}> : () -> tensor<1x1xf32>
  %3 = tosa.add %1, %2 : (tensor<2x3xf32>, tensor<1x1xf32>) -> tensor<2x3xf32>
  return %1, %3 : tensor<2x3xf32>, tensor<2x3xf32>
}

// CHECK-LABEL: @outer_product(
// CHECK: tosa.mul
// CHECK: tosa.mul
// LOG: @outer_product: collapse-chain refused: the combined constants would exceed
func.func @outer_product(%arg0: tensor<20x20xf32>) -> tensor<20x20xf32> {
  %0 = "tosa.const"() <{values = dense<[[-1.125, 0.125, 1.375, -0.125, 1.125, -0.375, 0.875, -0.625, 0.625, -0.875, 0.375, -1.125, 0.125, 1.375, -0.125, 1.125, -0.375, 0.875, -0.625, 0.625]]> : tensor<1x20xf32>}> : () -> tensor<1x20xf32>
  %1 = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %2 = tosa.mul %arg0, %0, %1 : (tensor<20x20xf32>, tensor<1x20xf32>, tensor<1xi8>) -> tensor<20x20xf32>
  %3 = "tosa.const"() <{values = dense<[[-1.125], [0.125], [1.375], [-0.125], [1.125], [-0.375], [0.875], [-0.625], [0.625], [-0.875], [0.375], [-1.125], [0.125], [1.375], [-0.125], [1.125], [-0.375], [0.875], [-0.625], [0.625]]> : tensor<20x1xf32>}> : () -> tensor<20x1xf32>
  %4 = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %5 = tosa.mul %2, %3, %4 : (tensor<20x20xf32>, tensor<20x1xf32>, tensor<1xi8>) -> tensor<20x20xf32>
  return %5 : tensor<20x20xf32>
}
