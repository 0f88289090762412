// RUN: %pass(tensormorph-fold-algebraic{report=%t.json}) %s > %t.mlir
// RUN: cat %t.mlir | %check-ops
// RUN: %decisions %t.json | FileCheck %s --check-prefix=LOG
// RUN: FileCheck %s --check-prefix=VALUE < %t.mlir
// RUN: %pass(tensormorph-fold-algebraic{fp-mode=strict report=%t.json}) %s -o /dev/null
// RUN: %decisions %t.json | FileCheck %s --check-prefix=STRICT
// RUN: %pass(tensormorph-fold-algebraic{fp-mode=finite report=%t.json}) %s -o /dev/null
// RUN: %decisions %t.json | FileCheck %s --check-prefix=FINITE

// CHECK-LABEL: @integer(
// VALUE-LABEL: @integer(
// VALUE: dense<0> : tensor<2x3xi32>
// LOG: @integer: multiply-by-zero applied
// STRICT: @integer: multiply-by-zero applied
func.func @integer(%arg0: tensor<2x3xi8>) -> tensor<2x3xi32> {
  %0 = "tosa.const"() <{values = dense<0> : tensor<1x1xi8>}> : () -> tensor<1x1xi8>
  %1 = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %2 = tosa.mul %arg0, %0, %1 : (tensor<2x3xi8>, tensor<1x1xi8>, tensor<1xi8>) -> tensor<2x3xi32>
  return %2 : tensor<2x3xi32>
}

// CHECK-LABEL: @float(
// CHECK: tosa.mul
// LOG: @float: multiply-by-zero refused: wrong for NaN
// FINITE: @float: multiply-by-zero applied
func.func @float(%arg0: tensor<2x3xf32>) -> tensor<2x3xf32> {
  %0 = "tosa.const"() <{values = dense<0.0> : tensor<1x1xf32>}> : () -> tensor<1x1xf32>
  %1 = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %2 = tosa.mul %arg0, %0, %1 : (tensor<2x3xf32>, tensor<1x1xf32>, tensor<1xi8>) -> tensor<2x3xf32>
  return %2 : tensor<2x3xf32>
}

// CHECK-LABEL: @dynamic(
// CHECK: tosa.mul
// LOG: @dynamic: multiply-by-zero refused: the result's type
func.func @dynamic(%arg0: tensor<?x3xi32>) -> tensor<?x3xi32> {
  %0 = "tosa.const"() <{values = dense<0> : tensor<1x1xi32>}> : () -> tensor<1x1xi32>
  %1 = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %2 = tosa.mul %arg0, %0, %1 : (tensor<?x3xi32>, tensor<1x1xi32>, tensor<1xi8>) -> tensor<?x3xi32>
  return %2 : tensor<?x3xi32>
}
