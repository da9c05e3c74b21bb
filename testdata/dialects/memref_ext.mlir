module {
  func.func @workspace(%arg0: index, %arg1: memref<?xi8>) {
    %0 = memref_ext.alloc_workspace() : memref<4xf32>
    %1 = memref_ext.alloc_workspace(%arg0) from %arg1 offset = [%arg0, %arg0] : from memref<?xi8> to memref<?xf32>
    return
  }
}
