#composite_of_0b = #util.composite<0xi8, []>
#composite_of_6b = #util.composite<6xi8, [
    dense<1> : tensor<2xi8>,
    dense<2> : vector<1xi32>,
]>
module {
  util.global private @count = 4 : i32
  util.global private mutable @state {note} : tensor<?xf32> = dense<1.000000e+00> : tensor<2xf32>
  util.global public @kept <inlining_policy = #util.inline.never> {x} : !util.buffer
  util.global private @weights : !stream.resource<constant> = dense<1> : tensor<4xi32>
  util.global private @pattern = #util.byte_pattern<7> : tensor<4xi8>
  util.global private @fresh = #util.uninitialized : tensor<4xi8>
  util.global private @nothing = #util.null : !util.buffer
  util.initializer attributes {first} {
    %0 = util.unfoldable_constant 3 : i32
    %1 = util.unfoldable_constant dense<3> : tensor<2xi32>
    util.global.store %0, @count {x} : i32
    util.return
  }
  util.func private @in_place(%arg0: tensor<?xf32> {x.a}, %arg1: i32) -> (%arg0 {x.r}, %arg0 as tensor<?xi32>, i32) attributes {inlining_policy = #util.inline.always}
  util.func public @attributes(%arg0: !util.unused, %arg1: !util.object, %arg2: !util.list<?>, %arg3: !util.variant) attributes {a = #util.byte_range<4, 8>, b = #util.int.assumption<umin = 1, umax = 18446744073709551615>, c = #util<int.assumption.array[<umin = 1>, <>]>, d = #util<int.assumption.multi_array[[<umin = 1>], [<udiv = 2>]]>, e = #util.preprocessing_pipeline<"cse">, f = #composite_of_6b, g = #composite_of_0b} {
    util.unreachable "never" {x}
  }
  util.func public @globals(%arg0: tensor<?xf32>) -> %arg0 {
    %count = util.global.load immutable @count {x} : i32
    %ptr_state = util.global.address @state {x} : !util.ptr<tensor<?xf32>>
    %ptr_count = util.global.address immutable @count : !util.ptr<i32>
    %0 = util.global.load.indirect immutable %ptr_count {x} : !util.ptr<i32> -> i32
    util.global.store.indirect %arg0, %ptr_state {x} : tensor<?xf32> -> !util.ptr<tensor<?xf32>>
    %1:3 = util.call @in_place(%arg0, %count) {x} : (tensor<?xf32>, i32) -> (%arg0, %arg0 as tensor<?xi32>, i32)
    util.return {x} %1#0 : tensor<?xf32>
  }
  util.func public @scalars(%arg0: index, %arg1: i32, %arg2: !util.buffer, %arg3: tensor<4xf32>) {
    %0 = util.align %arg0, %arg0 {x} : index
    %1 = util.sizeof i32 attributes {x}
    %2 = util.switch i32 from [%arg1, %arg1] at %arg0 else %arg1 {x} : i32
    %3 = util.cast %arg2 {x} : !util.buffer to !util.object
    %4 = util.null {x} : !util.buffer
    %5 = util.cmp.eq %arg2, %4 {x} : !util.buffer
    %6 = util.cmp.ne %arg2, %4 : !util.buffer
    %7 = util.range.min %arg0, %arg0 {x} : index
    %8 = util.range.max %arg1 : i32
    %min, %max = util.range.extents [%arg0 for %arg0], [%arg0 for %0] {x} : index
    %9 = util.assume.int %arg0<umin = 0, umax = 8, udiv = 2> : index {x}
    %10:2 = util.assume.int 
        %arg0[<umin = 0>, <>], 
        %arg1<udiv = 2>
      : index, i32
    %11 = util.numeric.optional_narrow %arg3 : tensor<4xf32> as ui7 <min_value = 1 : ui7, max_value = 9 : ui7> {x}
    %12:2 = util.optimization_barrier {x} %arg0, %arg1 : index, i32
    %13 = util.hoistable_conversion "pack" inverts("unpack") (%arg4 = %arg1) : (i32) -> i32 {
      util.return %arg4 : i32
    }
    util.status.check_ok %arg1, "failed" {x}
    util.status.check_ok %arg1
    util.scf.unreachable "gone" {x}
    util.scf.unreachable
    util.return
  }
  util.func public @buffers(%arg0: index, %arg1: i32) {
    %name = util.buffer.constant "name" <alignment = 16, mime_type = "text/plain"> {x} : !util.buffer = "hello"
    %buffer_cst = util.buffer.constant <mime_type = "a"> : !util.buffer = dense<1> : tensor<2xi8>
    %buffer = util.buffer.alloc uninitialized <alignment = 16> {x} : !util.buffer{%arg0}
    %buffer_0 = util.buffer.slice %buffer[%arg0] <alignment = 16> {x} : !util.buffer{%arg0} -> !util.buffer{%arg0}
    %buffer_span = util.buffer.subspan %buffer[%arg0] : !util.buffer{%arg0} -> !util.buffer{%arg0} attributes {x}
    %buffer_size = util.buffer.size %buffer : !util.buffer attributes {x}
    %buffer_storage, %buffer_offset = util.buffer.storage %buffer : !util.buffer{%arg0} -> (memref<?xi8>, index) attributes {x}
    util.buffer.copy %name[%arg0], %buffer[%arg0], %buffer_size : !util.buffer{%arg0} -> !util.buffer{%arg0} attributes {x}
    %0 = util.buffer.compare %name[%arg0], %buffer[%arg0], %buffer_size : !util.buffer{%arg0}, !util.buffer{%arg0} attributes {x}
    util.buffer.fill %arg1, %buffer[%arg0 for %buffer_size] : i32 -> !util.buffer{%arg0} attributes {x}
    %1 = util.buffer.load %buffer[%arg0 for %buffer_size] : !util.buffer{%arg0} -> i32 attributes {x}
    util.buffer.store %arg1, %buffer[%arg0 for %buffer_size] : i32 -> !util.buffer{%arg0} attributes {x}
    %2 = util.buffer.hash %buffer[%arg0 for %buffer_size] : !util.buffer{%arg0} -> i64 attributes {x}
    util.buffer.dealloc %buffer : !util.buffer{%arg0} attributes {x}
    %N_N = util.string.format "{}.{}"(%name, %arg0) {x} : (!util.buffer, index) -> !util.buffer
    %itoa = util.string.itoa %arg1 {x} : i32 -> !util.buffer
    util.return
  }
  util.func public @lists(%arg0: index, %arg1: i32) {
    %0 = util.list.create %arg0 {x} : !util.list<?>
    %1 = util.list.construct [%arg1 : i32, %arg1 : i32] {x} : !util.list<i32>
    %2 = util.list.construct [] : !util.list<i32>
    %3 = util.list.size %0 {x} : !util.list<?>
    util.list.resize %0, %arg0 {x} : !util.list<?>
    %4 = util.list.get %0[%arg0] {x} : !util.list<?> -> i32
    %5 = util.list.get %1[%arg0] : !util.list<i32>
    util.list.set %0[%arg0], %arg1 {x} : i32 -> !util.list<?>
    util.list.set %1[%arg0], %arg1 : !util.list<i32>
    util.return
  }
}

