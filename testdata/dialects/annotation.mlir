module {
  func.func @mark(%arg0: memref<8x16xf32, #hivm.address_space<ub>>, %arg1: tensor<8x16xf32>, %arg2: index, %arg3: i64) {
    annotation.mark %arg0 {hivm.multi_buffer = 2 : i32} : memref<8x16xf32, #hivm.address_space<ub>>
    annotation.mark %arg1 keys = ["rows", "bytes"] values = [%arg2, %arg3 : index, i64] : tensor<8x16xf32>
    return
  }
}
