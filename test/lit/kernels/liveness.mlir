// Stock passes free a buffer after the last op that uses it, so that op must be the kernel.
// RUN: %pass(tensormorph-lower-kernels,one-shot-bufferize{bufferize-function-boundaries function-boundary-type-conversion=identity-layout-map},buffer-deallocation-pipeline,func.func(optimize-allocation-liveness)) %s | FileCheck %s
// RUN: %pass(tensormorph-lower-kernels{threads=2},one-shot-bufferize{bufferize-function-boundaries function-boundary-type-conversion=identity-layout-map},canonicalize,cse,loop-invariant-code-motion,buffer-deallocation-pipeline,func.func(optimize-allocation-liveness)) %s | FileCheck %s

// CHECK: %[[BETWEEN:.*]] = memref.alloc() {{.*}} : memref<1x512xf32>
// CHECK-NOT: memref.dealloc
// CHECK: description = "1x512 of 512"
// CHECK-NOT: memref.dealloc
// CHECK: description = "262144 elements, sub"
// CHECK: memref.dealloc %[[BETWEEN]]
func.func @centre(%x: tensor<512x512xf32>) -> tensor<512x512xf32> {
  %0 = tosa.reduce_max %x {axis = 0 : i32} : (tensor<512x512xf32>) -> tensor<1x512xf32>
  %1 = tosa.sub %x, %0 : (tensor<512x512xf32>, tensor<1x512xf32>) -> tensor<512x512xf32>
  return %1 : tensor<512x512xf32>
}
