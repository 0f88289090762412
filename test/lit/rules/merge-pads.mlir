// RUN: %pass(tensormorph-fuse-padding{report=%t.json}) %s > %t.mlir
// RUN: cat %t.mlir | %check-ops
// RUN: %decisions %t.json | FileCheck %s --check-prefix=LOG
// RUN: FileCheck %s --check-prefix=VALUE < %t.mlir
// RUN: %pass(tensormorph-fuse-padding{fp-mode=strict report=%t.json}) %s -o /dev/null
// RUN: %decisions %t.json | FileCheck %s --check-prefix=STRICT

// CHECK-LABEL: @same_value(
// CHECK: tosa.pad %arg0
// VALUE-LABEL: @same_value(
// VALUE: dense<[2, 1, 0, 2]>
// LOG: @same_value: merge-pads applied
// STRICT: @same_value: merge-pads applied
func.func @same_value(%arg0: tensor<2x3xf32>) -> tensor<5x5xf32> {
  %0 = tosa.const_shape {values = dense<[1, 0, 0, 2]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %1 = "tosa.const"() <{values = dense<1.5> : tensor<1xf32>}> : () -> tensor<1xf32>
  %2 = tosa.pad %arg0, %0, %1 : (tensor<2x3xf32>, !tosa.shape<4>, tensor<1xf32>) -> tensor<3x5xf32>
  %3 = tosa.const_shape {values = dense<[1, 1, 0, 0]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %4 = "tosa.const"() <{values = dense<1.5> : tensor<1xf32>}> : () -> tensor<1xf32>
  %5 = tosa.pad %2, %3, %4 : (tensor<3x5xf32>, !tosa.shape<4>, tensor<1xf32>) -> tensor<5x5xf32>
  return %5 : tensor<5x5xf32>
}

// CHECK-LABEL: @other_value(
// CHECK: tosa.pad
// CHECK: tosa.pad
// LOG: @other_value: merge-pads refused: the pad values are not known
func.func @other_value(%arg0: tensor<2x3xf32>) -> tensor<5x5xf32> {
  %0 = tosa.const_shape {values = dense<[1, 0, 0, 2]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %1 = "tosa.const"() <{values = dense<1.5> : tensor<1xf32>}> : () -> tensor<1xf32>
  %2 = tosa.pad %arg0, %0, %1 : (tensor<2x3xf32>, !tosa.shape<4>, tensor<1xf32>) -> tensor<3x5xf32>
  %3 = tosa.const_shape {values = dense<[1, 1, 0, 0]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %4 = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %5 = tosa.pad %2, %3, %4 : (tensor<3x5xf32>, !tosa.shape<4>, tensor<1xf32>) -> tensor<5x5xf32>
  return %5 : tensor<5x5xf32>
}
