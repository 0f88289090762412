// The single pass sinks whatever is legal; tosa-opt only what pays, unless an advisor decides.
// RUN: %pass(tensormorph-sink-concat{report=%t.json}) %s -o /dev/null
// RUN: %decisions %t.json | FileCheck %s --check-prefix=LEGAL
// RUN: %pass(tosa-opt{ai-advisor=%profiles/no-clones report=%t.json}) %s -o /dev/null
// RUN: %decisions %t.json | FileCheck %s --check-prefix=LEGAL
// RUN: %pass(tosa-opt{report=%t.json}) %s -o /dev/null
// RUN: %decisions %t.json | FileCheck %s

// LEGAL: @more_bytes: sink-concat applied
// CHECK: @more_bytes: sink-concat refused: more bytes would be concatenated
func.func @more_bytes(%arg0: tensor<2x3xf32>, %arg1: tensor<1x3xf32>) -> tensor<3x1xf32> {
  %0 = tosa.reduce_max %arg0 {axis = 1 : i32} : (tensor<2x3xf32>) -> tensor<2x1xf32>
  %1 = tosa.reduce_max %arg1 {axis = 1 : i32} : (tensor<1x3xf32>) -> tensor<1x1xf32>
  %2 = tosa.concat %0, %1 {axis = 0 : i32} : (tensor<2x1xf32>, tensor<1x1xf32>) -> tensor<3x1xf32>
  return %2 : tensor<3x1xf32>
}

// LEGAL: @as_many_ops: sink-concat applied
// CHECK: @as_many_ops: sink-concat refused: there would be no fewer ops
func.func @as_many_ops(%arg0: tensor<2x3xf32>, %arg1: tensor<2x3xf32>, %arg2: tensor<1x3xf32>, %arg3: tensor<1x3xf32>) -> tensor<3x3xf32> {
  %0 = tosa.add %arg0, %arg1 : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<2x3xf32>
  %1 = tosa.add %arg2, %arg3 : (tensor<1x3xf32>, tensor<1x3xf32>) -> tensor<1x3xf32>
  %2 = tosa.concat %0, %1 {axis = 0 : i32} : (tensor<2x3xf32>, tensor<1x3xf32>) -> tensor<3x3xf32>
  return %2 : tensor<3x3xf32>
}

// LEGAL: @pays: sink-concat applied
// CHECK: @pays: sink-concat applied
func.func @pays(%arg0: tensor<2x3xf32>, %arg1: tensor<1x3xf32>) -> tensor<3x3xf32> {
  %0 = tosa.exp %arg0 : (tensor<2x3xf32>) -> tensor<2x3xf32>
  %1 = tosa.cast %0 : (tensor<2x3xf32>) -> tensor<2x3xf32>
  %2 = tosa.exp %arg1 : (tensor<1x3xf32>) -> tensor<1x3xf32>
  %3 = tosa.cast %2 : (tensor<1x3xf32>) -> tensor<1x3xf32>
  %4 = tosa.concat %1, %3 {axis = 0 : i32} : (tensor<2x3xf32>, tensor<1x3xf32>) -> tensor<3x3xf32>
  return %4 : tensor<3x3xf32>
}
