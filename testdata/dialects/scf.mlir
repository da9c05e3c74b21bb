module {
  func.func @branches(%arg0: i1, %arg1: index, %arg2: f32) {
    scf.if %arg0 {
    }
    scf.if %arg0 {
    } else {
    } {a}
    %0:2 = scf.if %arg0 -> (f32, index) {
      scf.yield %arg2, %arg1 : f32, index
    } else {
      scf.yield {b} %arg2, %arg1 : f32, index
    }
    %1 = scf.if %arg0 -> (f32) {
      scf.yield %arg2 : f32
    } else {
      scf.yield %arg2 : f32
    }
    %2 = scf.execute_region -> f32 no_inline {
      cf.br ^bb1
    ^bb1:  // pred: ^bb0
      scf.yield %arg2 : f32
    } {a}
    scf.execute_region {
      scf.yield
    }
    %3 = scf.index_switch %arg1 {a} -> f32 
    case 2 {
      scf.yield %arg2 : f32
    }
    default {
      scf.yield %arg2 : f32
    }
    scf.index_switch %arg1 
    case 2 {
      scf.yield
    }
    case -3 {
      scf.yield
    }
    default {
    }
    scf.index_switch %arg1 
    default {
    }
    return
  }
  func.func @loops(%arg0: i1, %arg1: index, %arg2: f32, %arg3: i32) {
    %0 = scf.for unsigned %arg4 = %arg3 to %arg3 step %arg3 iter_args(%arg5 = %arg2) -> (f32)  : i32 {
      scf.yield %arg5 : f32
    } {a}
    scf.for %arg4 = %arg1 to %arg1 step %arg1 {
    }
    %1:2 = scf.for %arg4 = %arg1 to %arg1 step %arg1 iter_args(%arg5 = %arg2, %arg6 = %arg3) -> (f32, i32) {
      scf.yield %arg5, %arg6 : f32, i32
    }
    %2 = scf.while (%arg4 = %arg2, %arg5 = %arg3) : (f32, i32) -> f32 {
      scf.condition(%arg0) {b} %arg4 : f32
    } do {
    ^bb0(%arg4: f32):
      scf.yield %arg4, %arg3 : f32, i32
    } attributes {a}
    scf.while : () -> () {
      scf.condition(%arg0)
    } do {
      scf.yield
    }
    return
  }
  func.func @parallel(%arg0: index, %arg1: f32, %arg2: tensor<4xf32>) {
    %0:2 = scf.parallel (%arg3, %arg4) = (%arg0, %arg0) to (%arg0, %arg0) step (%arg0, %arg0) init (%arg1, %arg0) -> (f32, index) {
      scf.reduce(%arg1, %arg3 : f32, index) {
      ^bb0(%arg5: f32, %arg6: f32):
        scf.reduce.return %arg5 {d} : f32
      }, {
      ^bb0(%arg5: index, %arg6: index):
        scf.reduce.return %arg5 : index
      } {e}
    } {a}
    scf.parallel (%arg3) = (%arg0) to (%arg0) step (%arg0) {
      scf.reduce 
    }
    %1 = scf.forall (%arg3, %arg4) in (%arg0, 4) shared_outs(%arg5 = %arg2) -> (tensor<4xf32>) {
      scf.forall.in_parallel {
        tensor.parallel_insert_slice %arg2 into %arg5[0] [4] [1] : tensor<4xf32> into tensor<4xf32>
      }
    }
    scf.forall (%arg3, %arg4) = (0, %arg0) to (%arg0, 4) step (1, 2) {
    }
    scf.forall (%arg3) in (4) {
    } {a}
    return
  }
}

