module {
  func.func @f(%arg0: index, %arg1: i1) {
    %0:2 = scope.scope : () -> (index, i1) {
      scope.return %arg0, %arg1 : index, i1
    } {hivm.tcore_type = #hivm.tcore_type<CUBE>, no_inline}
    scope.scope : () -> () {
      scope.return
    }
    return
  }
}
