// A size that no input or dimension settles is unknown, and so is over any budget.
// RUN: not pyrepro-opt %s --iree-stream-verify-memory-budget='max-bytes=1000000000 dim=1'
// RUN: pyrepro-opt %s --report=memory --report-file=%t.json
// RUN: FileCheck %s < %t.json
// CHECK: "peak": null
util.func private @measure() -> index
util.func public @main() -> !stream.timepoint {
  %n = util.call @measure() : () -> index
  %r, %made = stream.resource.alloca uninitialized : !stream.resource<transient>{%n} => !stream.timepoint
  %freed = stream.resource.dealloca await(%made) => %r : !stream.resource<transient>{%n} => !stream.timepoint
  util.return %freed : !stream.timepoint
}
