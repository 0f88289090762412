// RUN: %pass(tensormorph-lower-kernels{target=avx2}) %s | FileCheck %s
// RUN: %pass(func.func(tensormorph-lower-kernels{target=avx2})) %s | FileCheck %s
// RUN: %pass(tensormorph-lower-kernels{target=avx2 fp-mode=strict}) %s | FileCheck %s --check-prefix=STRICT
// RUN: %pass(tensormorph-lower-kernels{threads=2}) %s | FileCheck %s --check-prefix=THREADS
// RUN: %pass(tensormorph-to-llvm{threads=2}) %s | FileCheck %s --check-prefix=LLVM

// The annotation and the clamp after it are one clamp, and the residual is added in registers.
// CHECK-LABEL: func.func @residual
// CHECK-NOT: tosa.
// CHECK: scf.execute_region
// CHECK: vector.fma {{.*}} : vector<8xf32>
// CHECK: description = "1x32x32, 16->16, 1x1/1, clamp, add"
// CHECK-NOT: scf.execute_region
// CHECK: return
// STRICT-NOT: vector.fma
// THREADS: scf.parallel
// LLVM: llvm.func @residual(%{{[^:]*}}: !llvm.ptr, %{{[^:]*}}: !llvm.ptr) attributes
// LLVM: omp.parallel
func.func @residual(%x: tensor<1x32x32x16xf32>) -> tensor<1x32x32x16xf32> {
  %w = "tosa.const"() <{values = dense<0.25> : tensor<16x1x1x16xf32>}> : () -> tensor<16x1x1x16xf32>
  %zero = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %c = tosa.conv2d %x, %w, %zero, %zero, %zero {acc_type = f32, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>, dilation = array<i64: 1, 1>, tensormorph.fused_activation = "clamp", tensormorph.clamp_min = 0.0 : f32, tensormorph.clamp_max = 6.0 : f32} : (tensor<1x32x32x16xf32>, tensor<16x1x1x16xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x32x32x16xf32>
  %r = tosa.clamp %c {min_val = 0.0 : f32, max_val = 6.0 : f32} : (tensor<1x32x32x16xf32>) -> tensor<1x32x32x16xf32>
  %y = tosa.add %r, %x : (tensor<1x32x32x16xf32>, tensor<1x32x32x16xf32>) -> tensor<1x32x32x16xf32>
  return %y : tensor<1x32x32x16xf32>
}

// An anchor without a kernel gets its clamp back, since stock lowering ignores the annotation.
// CHECK-LABEL: func.func @half
// CHECK: tosa.conv2d
// CHECK-NEXT: tosa.clamp
func.func @half(%x: tensor<1x2x2x1xf16>) -> tensor<1x2x2x1xf16> {
  %w = "tosa.const"() <{values = dense<0.25> : tensor<1x1x1x1xf16>}> : () -> tensor<1x1x1x1xf16>
  %zero = "tosa.const"() <{values = dense<0.0> : tensor<1xf16>}> : () -> tensor<1xf16>
  %c = tosa.conv2d %x, %w, %zero, %zero, %zero {acc_type = f16, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>, dilation = array<i64: 1, 1>, tensormorph.fused_activation = "clamp", tensormorph.clamp_min = 0.0 : f16, tensormorph.clamp_max = 6.0 : f16} : (tensor<1x2x2x1xf16>, tensor<1x1x1x1xf16>, tensor<1xf16>, tensor<1xf16>, tensor<1xf16>) -> tensor<1x2x2x1xf16>
  return %c : tensor<1x2x2x1xf16>
}

// A dynamic function gets kernels too, and keeps MLIR's descriptors.
// CHECK-LABEL: func.func @dynamic
// CHECK-NOT: tosa.abs
// CHECK: math.absf {{.*}} : vector<8xf32>
// LLVM: llvm.func @dynamic({{.*}}: i64) -> !llvm.struct
func.func @dynamic(%x: tensor<?xf32>) -> tensor<?xf32> {
  %y = tosa.abs %x : (tensor<?xf32>) -> tensor<?xf32>
  return %y : tensor<?xf32>
}
