// RUN: %pass(tensormorph-fuse-transpose{report=%t.json}) %s > %t.mlir
// RUN: cat %t.mlir | %check-ops
// RUN: %decisions %t.json | FileCheck %s --check-prefix=LOG
// RUN: FileCheck %s --check-prefix=VALUE < %t.mlir
// RUN: %pass(tensormorph-fuse-transpose{fp-mode=strict report=%t.json}) %s -o /dev/null
// RUN: %decisions %t.json | FileCheck %s --check-prefix=STRICT

// CHECK-LABEL: @flatten(
// CHECK: tosa.clamp %arg0
// CHECK: tosa.reshape
// CHECK: tosa.matmul
// VALUE-LABEL: @flatten(
// VALUE{LITERAL}: dense<[[[0.000000e+00], [2.000000e+00], [4.000000e+00], [1.000000e+00], [3.000000e+00], [5.000000e+00]]]> : tensor<1x6x1xf32>
// LOG: @flatten: transpose-into-matmul applied
// STRICT: @flatten: transpose-into-matmul refused: not bit-exact
func.func @flatten(%arg0: tensor<2x2x3xf32>) -> tensor<1x2x1xf32> {
  %0 = tosa.transpose %arg0 {perms = array<i32: 0, 2, 1>} : (tensor<2x2x3xf32>) -> tensor<2x3x2xf32>
  %1 = tosa.clamp %0 {max_val = 6.0 : f32, min_val = 0.0 : f32} : (tensor<2x3x2xf32>) -> tensor<2x3x2xf32>
  %2 = tosa.const_shape {values = dense<[1, 2, 6]> : tensor<3xindex>} : () -> !tosa.shape<3>
  %3 = tosa.reshape %1, %2 : (tensor<2x3x2xf32>, !tosa.shape<3>) -> tensor<1x2x6xf32>
  %4 = "tosa.const"() <{values = dense<[[[0.0], [1.0], [2.0], [3.0], [4.0], [5.0]]]> : tensor<1x6x1xf32>}> : () -> tensor<1x6x1xf32>
  %5 = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %6 = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %7 = tosa.matmul %3, %4, %5, %6 : (tensor<1x2x6xf32>, tensor<1x6x1xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x2x1xf32>
  return %7 : tensor<1x2x1xf32>
}

// CHECK-LABEL: @moves_the_rows(
// CHECK: tosa.transpose
// CHECK: tosa.reshape
// CHECK: tosa.matmul
// LOG: @moves_the_rows: transpose-into-matmul refused: the transpose moves an axis
func.func @moves_the_rows(%arg0: tensor<2x2x3xf32>) -> tensor<1x2x1xf32> {
  %0 = tosa.transpose %arg0 {perms = array<i32: 1, 0, 2>} : (tensor<2x2x3xf32>) -> tensor<2x2x3xf32>
  %1 = tosa.const_shape {values = dense<[1, 2, 6]> : tensor<3xindex>} : () -> !tosa.shape<3>
  %2 = tosa.reshape %0, %1 : (tensor<2x2x3xf32>, !tosa.shape<3>) -> tensor<1x2x6xf32>
  %3 = "tosa.const"() <{values = dense<[[[-1.125], [0.125], [1.375], [-0.125], [1.125], [-0.375]]]> : tensor<1x6x1xf32>}> : () -> tensor<1x6x1xf32>
  %4 = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %5 = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %6 = tosa.matmul %2, %3, %4, %5 : (tensor<1x2x6xf32>, tensor<1x6x1xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x2x1xf32>
  return %6 : tensor<1x2x1xf32>
}
