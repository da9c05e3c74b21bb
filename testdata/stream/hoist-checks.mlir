// RUN: pyrepro-opt --split-input-file %s --iree-stream-hoist-checks | FileCheck %s

!t = !stream.resource<transient>

// No work moves across a check, so each would split the submission.
// CHECK-LABEL: @checks_on_shapes_come_first
// CHECK:      arith.cmpi ugt
// CHECK-NEXT: cf.assert {{.*}}"first"
// CHECK-NEXT: arith.cmpi ult
// CHECK-NEXT: cf.assert {{.*}}"second"
// CHECK-NEXT: stream.async.splat
// CHECK-NEXT: stream.async.clone
util.func @checks_on_shapes_come_first(%n: index, %m: index, %byte: i8) -> !t {
  %a = stream.async.splat %byte : i8 -> !t{%n}
  %more = arith.cmpi ugt, %n, %m : index
  cf.assert %more, "first"
  %b = stream.async.clone %a : !t{%n} -> !t{%n}
  %less = arith.cmpi ult, %m, %n : index
  cf.assert %less, "second"
  util.return %b : !t
}

// The first needs the work done, and checks keep their order.
// CHECK-LABEL: @a_check_on_data_stays_and_so_do_later_ones
// CHECK: stream.async.load
// CHECK: cf.assert {{.*}}"data"
// CHECK: cf.assert {{.*}}"shape"
util.func @a_check_on_data_stays_and_so_do_later_ones(%n: index, %byte: i8, %ok: i1) {
  %a = stream.async.splat %byte : i8 -> !t{%n}
  %b = stream.async.transfer %a : !t{%n} -> !stream.resource<staging>{%n}
  %loaded = stream.async.load %b[%n] : !stream.resource<staging>{%n} -> i8
  %same = arith.cmpi eq, %loaded, %byte : i8
  cf.assert %same, "data"
  cf.assert %ok, "shape"
  util.return
}

util.global private mutable @calls : index

// A later call could tell whether the store was made.
// CHECK-LABEL: @a_check_passes_no_store
// CHECK: util.global.store
// CHECK: cf.assert
util.func @a_check_passes_no_store(%n: index, %byte: i8, %ok: i1) -> !t {
  %a = stream.async.splat %byte : i8 -> !t{%n}
  util.global.store %n, @calls : index
  cf.assert %ok, "shape"
  util.return %a : !t
}

// -----

!t = !stream.resource<transient>

// On the other path it must not be made at all.
// CHECK-LABEL: @check_stays_in_its_branch
// CHECK: scf.if
// CHECK-NEXT: cf.assert
util.func @check_stays_in_its_branch(%n: index, %byte: i8, %p: i1, %ok: i1) -> !t {
  %a = stream.async.splat %byte : i8 -> !t{%n}
  scf.if %p {
    cf.assert %ok, "shape"
  }
  util.return %a : !t
}
