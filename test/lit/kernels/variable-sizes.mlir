// RUN: %pass(tensormorph-to-llvm{variable-sizes=true}) %s -split-input-file -verify-diagnostics | FileCheck %s

// CHECK: llvm.func @related(
// CHECK-NOT: llvm.call @malloc
// CHECK: llvm.func @_mlir_ciface_related(%{{.*}}: !llvm.ptr, %{{.*}}: !llvm.ptr, %{{.*}}: !llvm.ptr) attributes
// CHECK: llvm.func @tensormorph_shapes_related(
// CHECK: n must be within 1..8
// CHECK-SAME: axis 0 of input 1 must be 2 n + 1
func.func @related(%x: tensor<?xf32>, %y: tensor<?xf32>) -> tensor<?xf32> attributes {tensormorph.sizes = {
    names = ["n"], low = array<i64: 1>, high = array<i64: 8>, typical = array<i64: 4>,
    axes = affine_map<()[s0] -> (s0, s0 * 2 + 1)>}} {
  %sum = tosa.reduce_sum %y {axis = 0 : i32} : (tensor<?xf32>) -> tensor<1xf32>
  %0 = tosa.add %x, %sum : (tensor<?xf32>, tensor<1xf32>) -> tensor<?xf32>
  %1 = tosa.concat %0, %y {axis = 0 : i32} : (tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
  return %1 : tensor<?xf32>
}

// -----

// expected-error @below {{tensormorph.sizes is damaged}}
func.func @no_axis_gives_the_symbol(%x: tensor<?xf32>) -> tensor<?xf32> attributes {tensormorph.sizes = {
    names = ["a", "b"], low = array<i64: 1, 1>, high = array<i64: 8, 8>, typical = array<i64: 4, 4>,
    axes = affine_map<()[s0, s1] -> (s0 + s1)>}} {
  return %x : tensor<?xf32>
}

// -----

// expected-error @below {{tensormorph.sizes is damaged}}
func.func @lacks_fields(%x: tensor<?xf32>) -> tensor<?xf32> attributes {tensormorph.sizes = {names = 3}} {
  return %x : tensor<?xf32>
}

// -----

// expected-error @below {{the shape of output 0 does not follow from the inputs' shapes}}
func.func @depends_on_data(%x: tensor<?xi64>) -> tensor<?xf32> {
  %zero = arith.constant 0 : index
  %first = tensor.extract %x[%zero] : tensor<?xi64>
  %count = arith.index_cast %first : i64 to index
  %one = arith.constant 1.0 : f32
  %0 = tensor.splat %one[%count] : tensor<?xf32>
  return %0 : tensor<?xf32>
}
