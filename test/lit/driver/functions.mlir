// RUN: %pass(tensormorph-infer-results) %s | FileCheck %s --check-prefix=INFERRED
// INFERRED: @helper({{.*}}) -> tensor<?xf32>
// INFERRED: @loose({{.*}}) -> tensor<2x3xf32>
// INFERRED-NOT: tensor.cast
// INFERRED: @dynamic({{.*}}) -> tensor<?x?xf32>

// The lowering infers by itself, so the function takes two bare pointers.
// RUN: %pass(tensormorph-to-llvm) %s | FileCheck %s --check-prefix=LOWERED
// LOWERED: llvm.func @loose(%{{[a-z0-9]+}}: !llvm.ptr, %{{[a-z0-9]+}}: !llvm.ptr) attr
// LOWERED: llvm.func @dynamic({{.*}}) -> !llvm.struct

// RUN: %pass(tensormorph-select-function{name=caller}) %s | FileCheck %s --check-prefix=SELECTED --implicit-check-not=func.func
// SELECTED: func.func private @helper
// SELECTED: func.func public @caller
// RUN: not %pass(tensormorph-select-function{name=absent}) %s 2>&1 | FileCheck %s --check-prefix=ABSENT
// ABSENT: no function absent (public functions: helper, caller, loose, dynamic)

// RUN: %pass(tensormorph-rename-functions{names=aid,,tight}) %s | FileCheck %s --check-prefix=RENAMED
// RENAMED: func.func @aid
// RENAMED: func.func @caller
// RENAMED: call @aid
// RENAMED: func.func @tight
// RUN: not %pass(tensormorph-rename-functions{names=caller}) %s 2>&1 | FileCheck %s --check-prefix=TAKEN
// TAKEN: names: this function cannot become 'caller'
// RUN: not %pass(tensormorph-rename-functions{names=,,,,fifth}) %s 2>&1 | FileCheck %s --check-prefix=MANY
// MANY: names: there are only 4 function(s)

// RUN: %pass(tensormorph-list-functions{file=%t.json}) %s -o /dev/null && FileCheck %s --check-prefix=LISTED < %t.json
// LISTED: "name": "\"helper\"",
// LISTED-NEXT: "type": "(tensor<4xf32>) -> tensor<?xf32>",
// LISTED: "elided": [],
// RUN: not %pass(tensormorph-list-functions{file=%t/no/folder}) %s 2>&1 | FileCheck %s --check-prefix=UNWRITTEN
// UNWRITTEN: file: cannot write

func.func @helper(%x: tensor<4xf32>) -> tensor<?xf32> {
  %0 = tosa.abs %x : (tensor<4xf32>) -> tensor<?xf32>
  return %0 : tensor<?xf32>
}

func.func @caller(%x: tensor<4xf32>) -> tensor<?xf32> {
  %0 = call @helper(%x) : (tensor<4xf32>) -> tensor<?xf32>
  return %0 : tensor<?xf32>
}

func.func @loose(%x: tensor<6xf32>) -> tensor<*xf32> {
  %shape = tosa.const_shape {values = dense<[-1, 3]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %0 = tosa.reshape %x, %shape : (tensor<6xf32>, !tosa.shape<2>) -> tensor<?x3xf32>
  %1 = math.sqrt %0 : tensor<?x3xf32>
  %2 = tosa.abs %1 : (tensor<?x3xf32>) -> tensor<*xf32>
  return %2 : tensor<*xf32>
}

func.func @dynamic(%x: tensor<?x3xf32>) -> tensor<?x?xf32> {
  %0 = tosa.abs %x : (tensor<?x3xf32>) -> tensor<?x?xf32>
  return %0 : tensor<?x?xf32>
}
