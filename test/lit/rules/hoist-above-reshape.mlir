// RUN: %pass(tensormorph-fold-algebraic{report=%t.json}) %s | FileCheck %s
// RUN: %decisions %t.json | FileCheck %s --check-prefix=LOG

// CHECK-LABEL: @along_the_last_axis(
// CHECK: %[[MOVED:.*]] = tosa.sub %{{.*}}, %arg0 : (tensor<1x3xf32>, tensor<?x3xf32>)
// CHECK: tensor.reshape %[[MOVED]]
// LOG: @along_the_last_axis: hoist-above-reshape applied
func.func @along_the_last_axis(%x: tensor<?x3xf32>) -> (tensor<?x?x3xf32>) {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %three = arith.constant 3 : index
  %n = tensor.dim %x, %zero : tensor<?x3xf32>
  %sizes = tensor.from_elements %n, %one, %three : tensor<3xindex>
  %r = tensor.reshape %x(%sizes) : (tensor<?x3xf32>, tensor<3xindex>) -> tensor<?x?x3xf32>
  %c = "tosa.const"() <{values = dense<[[[1.0, 2.0, 3.0]]]> : tensor<1x1x3xf32>}> : () -> tensor<1x1x3xf32>
  %y = tosa.sub %c, %r : (tensor<1x1x3xf32>, tensor<?x?x3xf32>) -> tensor<?x?x3xf32>
  return %y : tensor<?x?x3xf32>
}

// CHECK-LABEL: @clamp(
// CHECK: tosa.clamp %arg0
func.func @clamp(%x: tensor<?x3xf32>) -> (tensor<?x?x3xf32>) {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %three = arith.constant 3 : index
  %n = tensor.dim %x, %zero : tensor<?x3xf32>
  %sizes = tensor.from_elements %n, %one, %three : tensor<3xindex>
  %r = tensor.reshape %x(%sizes) : (tensor<?x3xf32>, tensor<3xindex>) -> tensor<?x?x3xf32>
  %y = tosa.clamp %r {min_val = 0.0 : f32, max_val = 1.0 : f32} : (tensor<?x?x3xf32>) -> tensor<?x?x3xf32>
  return %y : tensor<?x?x3xf32>
}

// CHECK-LABEL: @shared(
// CHECK: tensor.reshape %arg0
// LOG: @shared: hoist-above-reshape refused: the reshape has other users
func.func @shared(%x: tensor<?x3xf32>) -> (tensor<?x?x3xf32>, tensor<?x?x3xf32>) {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %three = arith.constant 3 : index
  %n = tensor.dim %x, %zero : tensor<?x3xf32>
  %sizes = tensor.from_elements %n, %one, %three : tensor<3xindex>
  %r = tensor.reshape %x(%sizes) : (tensor<?x3xf32>, tensor<3xindex>) -> tensor<?x?x3xf32>
  %c = "tosa.const"() <{values = dense<[[[1.0, 2.0, 3.0]]]> : tensor<1x1x3xf32>}> : () -> tensor<1x1x3xf32>
  %y = tosa.sub %c, %r : (tensor<1x1x3xf32>, tensor<?x?x3xf32>) -> tensor<?x?x3xf32>
  return %y, %r : tensor<?x?x3xf32>, tensor<?x?x3xf32>
}

// CHECK-LABEL: @along_another_axis(
// CHECK: tensor.reshape %arg0
// LOG: @along_another_axis: hoist-above-reshape refused: the constant varies
func.func @along_another_axis(%x: tensor<?x3xf32>) -> (tensor<3x?x?xf32>) {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %three = arith.constant 3 : index
  %n = tensor.dim %x, %zero : tensor<?x3xf32>
  %sizes = tensor.from_elements %three, %one, %n : tensor<3xindex>
  %r = tensor.reshape %x(%sizes) : (tensor<?x3xf32>, tensor<3xindex>) -> tensor<3x?x?xf32>
  %c = "tosa.const"() <{values = dense<[[[1.0]], [[2.0]], [[3.0]]]> : tensor<3x1x1xf32>}> : () -> tensor<3x1x1xf32>
  %y = tosa.add %r, %c : (tensor<3x?x?xf32>, tensor<3x1x1xf32>) -> tensor<3x?x?xf32>
  return %y : tensor<3x?x?xf32>
}
