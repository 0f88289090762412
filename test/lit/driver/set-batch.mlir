// RUN: %pass(tensormorph-set-batch{size=5}) %s | FileCheck %s
// RUN: %pass(tensormorph-set-batch{size=2}) %S/Inputs/block.mlir \
// RUN:   | FileCheck %s --check-prefix=BLOCK --implicit-check-not=? --implicit-check-not=tensor.cast
// RUN: %pass(tensormorph-set-batch) %S/Inputs/block.mlir -o /dev/null 2>&1 | count 0
// RUN: not %pass(tensormorph-set-batch{size=4}) %s 2>&1 | FileCheck %s --check-prefix=MISFIT

// BLOCK: @block(%arg0: tensor<2x2x3x4xf32>) -> tensor<2x2x4x5xf32>

// CHECK-LABEL: @inferred_size(%arg0: tensor<5x2x3xf32>, %arg1: tensor<1x6xf32>) -> tensor<5x6xf32>
// CHECK-NOT: tensor.cast
func.func @inferred_size(%x: tensor<?x2x3xf32>, %bias: tensor<1x6xf32>) -> tensor<?x6xf32> {
  %flat = tosa.const_shape {values = dense<[-1, 6]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %0 = tosa.reshape %x, %flat : (tensor<?x2x3xf32>, !tosa.shape<2>) -> tensor<?x6xf32>
  %1 = tosa.add %0, %bias : (tensor<?x6xf32>, tensor<1x6xf32>) -> tensor<?x6xf32>
  return %1 : tensor<?x6xf32>
}

// CHECK-LABEL: @whole_batch_sliced(%arg0: tensor<5x3xf32>) -> tensor<5x2xf32>
// CHECK: dense<[5, 2]>
func.func @whole_batch_sliced(%x: tensor<?x3xf32>) -> tensor<?x2xf32> {
  %start = tosa.const_shape {values = dense<0> : tensor<2xindex>} : () -> !tosa.shape<2>
  %size = tosa.const_shape {values = dense<[-1, 2]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %0 = tosa.slice %x, %start, %size : (tensor<?x3xf32>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<?x2xf32>
  return %0 : tensor<?x2xf32>
}

// CHECK-LABEL: @returns_its_argument(%arg0: tensor<5x?xf32>) -> tensor<5x?xf32>
func.func @returns_its_argument(%x: tensor<?x?xf32>) -> tensor<?x?xf32> {
  return %x : tensor<?x?xf32>
}

// CHECK-LABEL: @callee(%arg0: tensor<?xf32>) -> tensor<?xf32>
func.func @callee(%x: tensor<?xf32>) -> tensor<?xf32> {
  return %x : tensor<?xf32>
}

// CHECK-LABEL: @caller(%arg0: tensor<5xf32>) -> tensor<?xf32>
// CHECK-NEXT: tensor.cast
func.func @caller(%x: tensor<?xf32>) -> tensor<?xf32> {
  %0 = call @callee(%x) : (tensor<?xf32>) -> tensor<?xf32>
  return %0 : tensor<?xf32>
}

// MISFIT: error: size: the graph does not work with a batch of 4
// CHECK-LABEL: @only_five(%arg0: tensor<5xf32>
func.func @only_five(%x: tensor<?xf32>, %y: tensor<5xf32>) -> tensor<5xf32> {
  %0 = tosa.add %x, %y : (tensor<?xf32>, tensor<5xf32>) -> tensor<5xf32>
  return %0 : tensor<5xf32>
}

// CHECK-LABEL: @through_other_dialects(%arg0: tensor<5x3xf32>) -> tensor<5x3xf32>
// CHECK-NOT: ?
func.func @through_other_dialects(%x: tensor<?x3xf32>) -> tensor<?x3xf32> {
  %0 = tosa.abs %x : (tensor<?x3xf32>) -> tensor<?x3xf32>
  %1 = arith.divf %x, %0 : tensor<?x3xf32>
  %2 = tosa.exp %1 : (tensor<?x3xf32>) -> tensor<?x3xf32>
  %3 = math.sqrt %2 : tensor<?x3xf32>
  return %3 : tensor<?x3xf32>
}
