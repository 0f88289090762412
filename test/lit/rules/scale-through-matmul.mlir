// RUN: %pass(tensormorph-fuse-linear{report=%t.json}) %s > %t.mlir
// RUN: cat %t.mlir | %check-ops
// RUN: %decisions %t.json | FileCheck %s --check-prefix=LOG
// RUN: %pass(tensormorph-fuse-linear{fp-mode=strict report=%t.json}) %s -o /dev/null
// RUN: %decisions %t.json | FileCheck %s --check-prefix=STRICT

// CHECK-LABEL: @attention(
// CHECK: tosa.matmul
// CHECK: tosa.add
// CHECK: tosa.matmul
// CHECK: tosa.reshape
// LOG: @attention: scale-through-matmul applied
// STRICT: @attention: scale-through-matmul refused: not bit-exact
func.func @attention(%arg0: tensor<1x3x2xf32>, %arg1: tensor<1x2x3xf32>) -> tensor<3x3xf32> {
  %0 = "tosa.const"() <{values = dense<[[[-1.125, 0.125], [1.375, -0.125]]]> : tensor<1x2x2xf32>}> : () -> tensor<1x2x2xf32>
  %1 = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %2 = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %3 = tosa.matmul %arg0, %0, %1, %2 : (tensor<1x3x2xf32>, tensor<1x2x2xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x3x2xf32>
  %4 = "tosa.const"() <{values = dense<[[[2.0, -0.5]]]> : tensor<1x1x2xf32>}> : () -> tensor<1x1x2xf32>
  %5 = tosa.add %3, %4 : (tensor<1x3x2xf32>, tensor<1x1x2xf32>) -> tensor<1x3x2xf32>
  %6 = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %7 = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %8 = tosa.matmul %5, %arg1, %6, %7 : (tensor<1x3x2xf32>, tensor<1x2x3xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x3x3xf32>
  %9 = tosa.const_shape {values = dense<3> : tensor<2xindex>} : () -> !tosa.shape<2>
  %10 = tosa.reshape %8, %9 : (tensor<1x3x3xf32>, !tosa.shape<2>) -> tensor<3x3xf32>
  %11 = "tosa.const"() <{values = dense<0.125> : tensor<1x1xf32>}> : () -> tensor<1x1xf32>
  %12 = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %13 = tosa.mul %10, %11, %12 : (tensor<3x3xf32>, tensor<1x1xf32>, tensor<1xi8>) -> tensor<3x3xf32>
  return %13 : tensor<3x3xf32>
}

// CHECK-LABEL: @no_anchor(
// CHECK: tosa.matmul
// CHECK: tosa.reshape
// CHECK: tosa.mul
// LOG: @no_anchor: scale-through-matmul refused: neither operand
func.func @no_anchor(%arg0: tensor<1x3x2xf32>, %arg1: tensor<1x2x3xf32>) -> tensor<3x3xf32> {
  %0 = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %1 = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %2 = tosa.matmul %arg0, %arg1, %0, %1 : (tensor<1x3x2xf32>, tensor<1x2x3xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x3x3xf32>
  %3 = tosa.const_shape {values = dense<3> : tensor<2xindex>} : () -> !tosa.shape<2>
  %4 = tosa.reshape %2, %3 : (tensor<1x3x3xf32>, !tosa.shape<2>) -> tensor<3x3xf32>
  %5 = "tosa.const"() <{values = dense<0.125> : tensor<1x1xf32>}> : () -> tensor<1x1xf32>
  %6 = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %7 = tosa.mul %4, %5, %6 : (tensor<3x3xf32>, tensor<1x1xf32>, tensor<1xi8>) -> tensor<3x3xf32>
  return %7 : tensor<3x3xf32>
}

// CHECK-LABEL: @f16(
// CHECK: tosa.matmul
// CHECK: tosa.add
// CHECK: tosa.matmul
// CHECK: tosa.reshape
// CHECK: tosa.mul
// LOG: @f16: scale-through-matmul refused: the scaled operand could leave
func.func @f16(%arg0: tensor<1x3x2xf16>, %arg1: tensor<1x2x3xf16>) -> tensor<3x3xf16> {
  %0 = "tosa.const"() <{values = dense<[[[-1.125, 0.125], [1.375, -0.125]]]> : tensor<1x2x2xf16>}> : () -> tensor<1x2x2xf16>
  %1 = "tosa.const"() <{values = dense<0.0> : tensor<1xf16>}> : () -> tensor<1xf16>
  %2 = "tosa.const"() <{values = dense<0.0> : tensor<1xf16>}> : () -> tensor<1xf16>
  %3 = tosa.matmul %arg0, %0, %1, %2 : (tensor<1x3x2xf16>, tensor<1x2x2xf16>, tensor<1xf16>, tensor<1xf16>) -> tensor<1x3x2xf16>
  %4 = "tosa.const"() <{values = dense<[[[2.0, -0.5]]]> : tensor<1x1x2xf16>}> : () -> tensor<1x1x2xf16>
  %5 = tosa.add %3, %4 : (tensor<1x3x2xf16>, tensor<1x1x2xf16>) -> tensor<1x3x2xf16>
  %6 = "tosa.const"() <{values = dense<0.0> : tensor<1xf16>}> : () -> tensor<1xf16>
  %7 = "tosa.const"() <{values = dense<0.0> : tensor<1xf16>}> : () -> tensor<1xf16>
  %8 = tosa.matmul %5, %arg1, %6, %7 : (tensor<1x3x2xf16>, tensor<1x2x3xf16>, tensor<1xf16>, tensor<1xf16>) -> tensor<1x3x3xf16>
  %9 = tosa.const_shape {values = dense<3> : tensor<2xindex>} : () -> !tosa.shape<2>
  %10 = tosa.reshape %8, %9 : (tensor<1x3x3xf16>, !tosa.shape<2>) -> tensor<3x3xf16>
  %11 = "tosa.const"() <{values = dense<0.125> : tensor<1x1xf16>}> : () -> tensor<1x1xf16>
  %12 = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %13 = tosa.mul %10, %11, %12 : (tensor<3x3xf16>, tensor<1x1xf16>, tensor<1xi8>) -> tensor<3x3xf16>
  return %13 : tensor<3x3xf16>
}
