module {
  func.func @math(%arg0: i32, %arg1: i64, %arg2: f32, %arg3: f16, %arg4: f8E8M0FNU, %arg5: i1, %arg6: index, %arg7: complex<f32>, %arg8: tensor<4xf32>, %arg9: memref<4xi32>, %arg10: tensor<4xi1>) {
    %0 = math.absi %arg0 : i32
    %1 = math.ctlz %arg0 : i32
    %2 = math.cttz %arg0 : i32
    %3 = math.ctpop %arg0 : i32
    %4 = math.ipowi %arg0, %arg0 : i32
    %5 = math.isfinite %arg2 : f32
    %6 = math.isinf %arg2 : f32
    %7 = math.isnan %arg2 : f32
    %8 = math.isnormal %arg2 : f32
    %9 = math.absf %arg2 : f32
    %10 = math.ceil %arg2 : f32
    %11 = math.floor %arg2 : f32
    %12 = math.trunc %arg2 : f32
    %13 = math.round %arg2 : f32
    %14 = math.roundeven %arg2 : f32
    %15 = math.sqrt %arg2 : f32
    %16 = math.rsqrt %arg2 : f32
    %17 = math.cbrt %arg2 : f32
    %18 = math.exp %arg2 : f32
    %19 = math.exp2 %arg2 : f32
    %20 = math.expm1 %arg2 : f32
    %21 = math.log %arg2 : f32
    %22 = math.log2 %arg2 : f32
    %23 = math.log10 %arg2 : f32
    %24 = math.log1p %arg2 : f32
    %25 = math.sin %arg2 : f32
    %26 = math.cos %arg2 : f32
    %27 = math.tan %arg2 : f32
    %28 = math.asin %arg2 : f32
    %29 = math.acos %arg2 : f32
    %30 = math.atan %arg2 : f32
    %31 = math.sinh %arg2 : f32
    %32 = math.cosh %arg2 : f32
    %33 = math.tanh %arg2 : f32
    %34 = math.asinh %arg2 : f32
    %35 = math.acosh %arg2 : f32
    %36 = math.atanh %arg2 : f32
    %37 = math.erf %arg2 : f32
    %38 = math.erfc %arg2 : f32
    %39 = math.atan2 %arg2, %arg2 : f32
    %40 = math.copysign %arg2, %arg2 : f32
    %41 = math.powf %arg2, %arg2 : f32
    %42 = math.fma %arg2, %arg2, %arg2 upward fastmath<nnan> : f32
    %43 = math.clampf %arg2 to [%arg2, %arg2] fastmath<nnan> : f32
    %sin, %cos = math.sincos %arg2 : f32
    %44 = math.isnan %arg8 fastmath<nsz> : tensor<4xf32>
    %45 = math.fpowi %arg2, %arg0 fastmath<nnan> : f32, i32
    return
  }
}

