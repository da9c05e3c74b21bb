module {
  func.func @complex(%arg0: i32, %arg1: i64, %arg2: f32, %arg3: f16, %arg4: f8E8M0FNU, %arg5: i1, %arg6: index, %arg7: complex<f32>, %arg8: tensor<4xf32>, %arg9: memref<4xi32>, %arg10: tensor<4xi1>) {
    %0 = complex.re %arg7 : complex<f32>
    %1 = complex.im %arg7 : complex<f32>
    %2 = complex.abs %arg7 : complex<f32>
    %3 = complex.angle %arg7 : complex<f32>
    %4 = complex.neg %arg7 : complex<f32>
    %5 = complex.conj %arg7 : complex<f32>
    %6 = complex.sign %arg7 : complex<f32>
    %7 = complex.sqrt %arg7 : complex<f32>
    %8 = complex.rsqrt %arg7 : complex<f32>
    %9 = complex.exp %arg7 : complex<f32>
    %10 = complex.expm1 %arg7 : complex<f32>
    %11 = complex.log %arg7 : complex<f32>
    %12 = complex.log1p %arg7 : complex<f32>
    %13 = complex.sin %arg7 : complex<f32>
    %14 = complex.cos %arg7 : complex<f32>
    %15 = complex.tan %arg7 : complex<f32>
    %16 = complex.tanh %arg7 : complex<f32>
    %17 = complex.add %arg7, %arg7 : complex<f32>
    %18 = complex.sub %arg7, %arg7 : complex<f32>
    %19 = complex.mul %arg7, %arg7 : complex<f32>
    %20 = complex.div %arg7, %arg7 : complex<f32>
    %21 = complex.pow %arg7, %arg7 : complex<f32>
    %22 = complex.atan2 %arg7, %arg7 : complex<f32>
    %23 = complex.eq %arg7, %arg7 : complex<f32>
    %24 = complex.neq %arg7, %arg7 : complex<f32>
    %cst = complex.constant [1.000000e+00 : f32, 2.000000e+00 : f32] {a} : complex<f32>
    %cst_0 = complex.constant [1, 2] : complex<i64>
    %25 = complex.bitcast %arg7 : complex<f32> to i64
    %26 = complex.create %arg2, %arg2 : complex<f32>
    %27 = complex.powi %arg7, %arg0 fastmath<nnan> : complex<f32>, i32
    %28 = complex.add %arg7, %arg7 fastmath<fast> {a = #complex.number<:f32 1.000000e+00, -2.500000e+00> : complex<f32>} : complex<f32>
    return
  }
}

