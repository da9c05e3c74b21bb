// RUN: pyrepro-opt --split-input-file --cse %s | FileCheck %s

// A sum is commutative, and a difference is not.
// CHECK-LABEL: @equal_ops_merge_in_either_order
// CHECK: %[[SUM:.+]] = arith.addi
// CHECK: %[[A:.+]] = arith.subi %arg0, %arg1
// CHECK: %[[B:.+]] = arith.subi %arg1, %arg0
// CHECK: return %[[SUM]], %[[SUM]], %[[A]], %[[B]]
func.func @equal_ops_merge_in_either_order(%a: i32, %b: i32) -> (i32, i32, i32, i32) {
  %0 = arith.addi %a, %b : i32
  %1 = arith.addi %b, %a : i32
  %2 = arith.subi %a, %b : i32
  %3 = arith.subi %b, %a : i32
  return %0, %1, %2, %3 : i32, i32, i32, i32
}

// The last load must see the store.
// CHECK-LABEL: @a_write_parts_two_reads
// CHECK: %[[OLD:.+]] = memref.load
// CHECK-NEXT: memref.store
// CHECK-NEXT: %[[NEW:.+]] = memref.load
// CHECK-NEXT: return %[[OLD]], %[[OLD]], %[[NEW]]
func.func @a_write_parts_two_reads(%m: memref<f32>, %x: f32) -> (f32, f32, f32) {
  %0 = memref.load %m[] : memref<f32>
  %1 = memref.load %m[] : memref<f32>
  memref.store %x, %m[] : memref<f32>
  %2 = memref.load %m[] : memref<f32>
  return %0, %1, %2 : f32, f32, f32
}

// Each gives other memory.
// CHECK-LABEL: @allocations_stay_apart
// CHECK-COUNT-2: memref.alloc()
func.func @allocations_stay_apart() -> (memref<f32>, memref<f32>) {
  %0 = memref.alloc() : memref<f32>
  %1 = memref.alloc() : memref<f32>
  return %0, %1 : memref<f32>, memref<f32>
}

// Neither branch has run the other's op.
// CHECK-LABEL: @only_what_dominates_is_reused
// CHECK-COUNT-2: arith.muli
func.func @only_what_dominates_is_reused(%c: i1, %a: i32) -> i32 {
  cf.cond_br %c, ^left, ^right
^left:
  %0 = arith.muli %a, %a : i32
  return %0 : i32
^right:
  %1 = arith.muli %a, %a : i32
  return %1 : i32
}

// A write in place to a shared copy would be seen by its readers.
// CHECK-LABEL: @copies_merge_unless_written
// CHECK: %[[READ:.+]] = stream.async.slice
// CHECK-NEXT: %[[WRITTEN:.+]] = stream.async.slice
// CHECK-NEXT: stream.async.copy %[[READ]]{{.+}}, %[[WRITTEN]]
// CHECK-NEXT: stream.async.copy %[[READ]]
util.func @copies_merge_unless_written(%r: !stream.resource<*>, %i: index, %n: index) -> !stream.resource<*> {
  %0 = stream.async.slice %r[%i to %n] : !stream.resource<*>{%n} -> !stream.resource<*>{%n}
  %1 = stream.async.slice %r[%i to %n] : !stream.resource<*>{%n} -> !stream.resource<*>{%n}
  %2 = stream.async.slice %r[%i to %n] : !stream.resource<*>{%n} -> !stream.resource<*>{%n}
  %3 = stream.async.copy %0[%i to %n], %2[%i to %n], %n : !stream.resource<*>{%n} -> %2 as !stream.resource<*>{%n}
  %4 = stream.async.copy %1[%i to %n], %3[%i to %n], %n : !stream.resource<*>{%n} -> %3 as !stream.resource<*>{%n}
  util.return %4 : !stream.resource<*>
}

// -----

// The second iteration reads what the first has stored.
// CHECK-LABEL: @read_in_a_loop_does_not_merge_with_one_before_it
// CHECK: scf.for
// CHECK-NEXT: memref.load
func.func @read_in_a_loop_does_not_merge_with_one_before_it(%m: memref<f32>, %from: index, %to: index, %by: index) {
  %first = memref.load %m[] : memref<f32>
  scf.for %i = %from to %to step %by {
    %now = memref.load %m[] : memref<f32>
    %sum = arith.addf %first, %now : f32
    memref.store %sum, %m[] : memref<f32>
  }
  return
}

// The flag changes what the op may give.
// CHECK-LABEL: @ops_with_other_flags_stay_apart
// CHECK-COUNT-2: arith.addi
func.func @ops_with_other_flags_stay_apart(%a: i32) -> (i32, i32) {
  %0 = arith.addi %a, %a overflow<nsw> : i32
  %1 = arith.addi %a, %a : i32
  return %0, %1 : i32, i32
}

// Nothing shows that the sum was made, but a call may do anything.
// CHECK-LABEL: @only_unused_ops_without_effects_go
// CHECK-NEXT: call @outside
// CHECK-NEXT: return
func.func @only_unused_ops_without_effects_go(%a: i32) {
  %0 = arith.addi %a, %a : i32
  %1 = func.call @outside() : () -> i32
  return
}
func.func private @outside() -> i32
