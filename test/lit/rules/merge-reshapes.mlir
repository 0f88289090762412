// RUN: %pass(tensormorph-fold-algebraic{report=%t.json}) %s > %t.mlir
// RUN: cat %t.mlir | %check-ops
// RUN: %decisions %t.json | FileCheck %s --check-prefix=LOG

// CHECK-LABEL: @two(
// CHECK: tosa.reshape %arg0
// LOG: @two: merge-reshapes applied
func.func @two(%arg0: tensor<2x3xf32>) -> tensor<3x2xf32> {
  %0 = tosa.const_shape {values = dense<6> : tensor<1xindex>} : () -> !tosa.shape<1>
  %1 = tosa.reshape %arg0, %0 : (tensor<2x3xf32>, !tosa.shape<1>) -> tensor<6xf32>
  %2 = tosa.const_shape {values = dense<[3, 2]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %3 = tosa.reshape %1, %2 : (tensor<6xf32>, !tosa.shape<2>) -> tensor<3x2xf32>
  return %3 : tensor<3x2xf32>
}

// CHECK-LABEL: @there_and_back(
// CHECK: return %arg0
// LOG: @there_and_back: merge-reshapes applied
func.func @there_and_back(%arg0: tensor<?x3xf32>) -> tensor<?x3xf32> {
  %0 = tosa.const_shape {values = dense<-1> : tensor<1xindex>} : () -> !tosa.shape<1>
  %1 = tosa.reshape %arg0, %0 : (tensor<?x3xf32>, !tosa.shape<1>) -> tensor<?xf32>
  %2 = tosa.const_shape {values = dense<[-1, 3]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %3 = tosa.reshape %1, %2 : (tensor<?xf32>, !tosa.shape<2>) -> tensor<?x3xf32>
  return %3 : tensor<?x3xf32>
}

// CHECK-LABEL: @transpose_between(
// CHECK: tosa.reshape
// CHECK: tosa.transpose
// CHECK: tosa.reshape
func.func @transpose_between(%arg0: tensor<2x3xf32>) -> tensor<6xf32> {
  %0 = tosa.const_shape {values = dense<[3, 2]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %1 = tosa.reshape %arg0, %0 : (tensor<2x3xf32>, !tosa.shape<2>) -> tensor<3x2xf32>
  %2 = tosa.transpose %1 {perms = array<i32: 1, 0>} : (tensor<3x2xf32>) -> tensor<2x3xf32>
  %3 = tosa.const_shape {values = dense<6> : tensor<1xindex>} : () -> !tosa.shape<1>
  %4 = tosa.reshape %2, %3 : (tensor<2x3xf32>, !tosa.shape<1>) -> tensor<6xf32>
  return %4 : tensor<6xf32>
}
