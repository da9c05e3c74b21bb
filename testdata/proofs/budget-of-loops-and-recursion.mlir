// RUN: pyrepro-opt %s --split-input-file --verify-diagnostics --iree-stream-verify-memory-budget=max-bytes=47

// From the third iteration on, the two that it carries are alive beside the new one.
!r = !stream.resource<transient>
// expected-error @below {{needs 48 transient bytes}}
util.func public @rotates(%first: !r, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c16 = arith.constant 16 : index
  %last:2 = scf.for %i = %c0 to %n step %c1 iter_args(%newer = %first, %older = %first) -> (!r, !r) {
    %new, %made = stream.resource.alloca uninitialized : !r{%c16} => !stream.timepoint
    %freed = stream.resource.dealloca await(%made) => %older : !r{%c16} => !stream.timepoint
    scf.yield %new, %newer : !r, !r
  }
  util.return
}

// -----

!r = !stream.resource<transient>
util.func public @recurses(%again: i1) {
  %c16 = arith.constant 16 : index
  %new, %made = stream.resource.alloca uninitialized : !r{%c16} => !stream.timepoint
  scf.if %again {
    // expected-error @below {{has a size that only a run can know}}
    util.call @recurses(%again) : (i1) -> ()
  }
  %freed = stream.resource.dealloca await(%made) => %new : !r{%c16} => !stream.timepoint
  util.return
}
