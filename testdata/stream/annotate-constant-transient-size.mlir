// RUN: pyrepro-opt --split-input-file --verify-diagnostics --iree-stream-annotate-constant-transient-size %s | FileCheck %s

// CHECK-LABEL: @fixed_size
// CHECK-SAME: iree.abi.transients.size.constant = 640 : index
util.func @fixed_size() attributes {iree.reflection = {iree.abi.transients.size = @query}} {
  util.return
}
util.func @query() -> index {
  %n = arith.constant 640 : index
  util.return %n : index
}

// -----

// CHECK-LABEL: @size_depends_on_an_argument
// CHECK-NOT: size.constant
util.func @size_depends_on_an_argument(%n: index) attributes {iree.reflection = {iree.abi.transients.size = @query}} {
  util.return
}
util.func @query(%n: index) -> index {
  util.return %n : index
}

// -----

// expected-error @+1 {{'@gone' not found}}
util.func @query_is_missing() attributes {iree.reflection = {iree.abi.transients.size = @gone}} {
  util.return
}
