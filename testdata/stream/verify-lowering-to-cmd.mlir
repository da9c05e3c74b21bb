// RUN: pyrepro-opt --split-input-file --verify-diagnostics --iree-stream-verify-lowering-to-cmd %s | FileCheck %s

!r = !stream.resource<transient>

// This is what allocation leaves.
// CHECK-LABEL: @commands_are_accepted
util.func @commands_are_accepted(%r: !r, %at: index, %n: index, %v: i32) -> !stream.timepoint {
  %done = stream.cmd.execute with(%r as %x: !r{%n}) {
    stream.cmd.fill %v, %x[%at for %n] : i32 -> !r{%n}
  } => !stream.timepoint
  util.return %done : !stream.timepoint
}

// -----

util.func @async_region_is_refused() {
  // expected-error @+1 {{stream.async.execute}}
  %done = stream.async.execute with() {
    stream.yield
  } => !stream.timepoint
  util.return
}

// -----

util.func @tensor_op_is_refused() {
  // expected-error @+1 {{stream.tensor.sizeof}}
  %n = stream.tensor.sizeof tensor<4xf32> : index
  util.return
}
