// RUN: pyrepro-opt --split-input-file --canonicalize %s | FileCheck %s

// CHECK:       module {
// CHECK-LABEL:   func.func @integer_constants() -> (i32, i32, i32, i32, i1, index) {
// CHECK-NEXT:      %[[C_3_I32:.+]] = arith.constant -3 : i32
// CHECK-NEXT:      %[[C_4_I32:.+]] = arith.constant -4 : i32
// CHECK-NEXT:      %[[C1_I32:.+]] = arith.constant 1 : i32
// CHECK-NEXT:      %[[C1073741822_I32:.+]] = arith.constant 1073741822 : i32
// CHECK-NEXT:      %[[FALSE:.+]] = arith.constant false
// CHECK-NEXT:      %[[C4294967289:.+]] = arith.constant 4294967289 : index
// CHECK-NEXT:      return %[[C_3_I32]], %[[C_4_I32]], %[[C1_I32]], %[[C1073741822_I32]], %[[FALSE]], %[[C4294967289]] : i32, i32, i32, i32, i1, index
// CHECK-NEXT:    }
// CHECK-NEXT:  }
func.func @integer_constants() -> (i32, i32, i32, i32, i1, index) {
  %c-7 = arith.constant -7 : i32
  %c2 = arith.constant 2 : i32
  %c0 = arith.constant 0 : i32
  %0 = arith.divsi %c-7, %c2 : i32
  %1 = arith.floordivsi %c-7, %c2 : i32
  %2 = arith.remui %c-7, %c2 : i32
  %3 = arith.shrui %c-7, %c2 : i32
  %4 = arith.cmpi ult, %c-7, %c2 : i32
  %5 = arith.index_castui %c-7 : i32 to index
  return %0, %1, %2, %3, %4, %5 : i32, i32, i32, i32, i1, index
}

// -----

// CHECK:       module {
// CHECK-LABEL:   func.func @division_by_zero_stays() -> i32 {
// CHECK-NEXT:      %[[C2_I32:.+]] = arith.constant 2 : i32
// CHECK-NEXT:      %[[C0_I32:.+]] = arith.constant 0 : i32
// CHECK-NEXT:      %[[DIVSI:.+]] = arith.divsi %[[C2_I32]], %[[C0_I32]] : i32
// CHECK-NEXT:      return %[[DIVSI]] : i32
// CHECK-NEXT:    }
// CHECK-NEXT:  }
func.func @division_by_zero_stays() -> (i32) {
  %c2 = arith.constant 2 : i32
  %c0 = arith.constant 0 : i32
  %0 = arith.divsi %c2, %c0 : i32
  return %0 : i32
}

// -----

// CHECK:       module {
// CHECK-LABEL:   func.func @poison_and_rounding_stay() -> (i32, i32, bf16, f32) {
// CHECK-NEXT:      %[[C40_I32:.+]] = arith.constant 40 : i32
// CHECK-NEXT:      %[[CST:.+]] = arith.constant -1.000000e+20 : f32
// CHECK-NEXT:      %[[SHLI:.+]] = arith.shli %[[C40_I32]], %[[C40_I32]] : i32
// CHECK-NEXT:      %[[FPTOSI:.+]] = arith.fptosi %[[CST]] : f32 to i32
// CHECK-NEXT:      %[[TRUNCF:.+]] = arith.truncf %[[CST]] : f32 to bf16
// CHECK-NEXT:      %[[SQRT:.+]] = math.sqrt %[[CST]] : f32
// CHECK-NEXT:      return %[[SHLI]], %[[FPTOSI]], %[[TRUNCF]], %[[SQRT]] : i32, i32, bf16, f32
// CHECK-NEXT:    }
// CHECK-NEXT:  }
func.func @poison_and_rounding_stay() -> (i32, i32, bf16, f32) {
  %c40 = arith.constant 40 : i32
  %x = arith.constant -1.0e20 : f32
  %0 = arith.shli %c40, %c40 : i32
  %1 = arith.fptosi %x : f32 to i32
  %2 = arith.truncf %x : f32 to bf16
  %3 = math.sqrt %x : f32
  return %0, %1, %2, %3 : i32, i32, bf16, f32
}

// -----

// CHECK:       module {
// CHECK-LABEL:   func.func @float_constants() -> (f32, f32, i1, i8, i32, bf16) {
// CHECK-NEXT:      %[[CST:.+]] = arith.constant 0.333333343 : f32
// CHECK-NEXT:      %[[CST_0:.+]] = arith.constant 2.71828175 : f32
// CHECK-NEXT:      %[[TRUE:.+]] = arith.constant true
// CHECK-NEXT:      %[[C3_I8:.+]] = arith.constant 3 : i8
// CHECK-NEXT:      %[[C1065353216_I32:.+]] = arith.constant 1065353216 : i32
// CHECK-NEXT:      %[[CST_1:.+]] = arith.constant 3.000000e+00 : bf16
// CHECK-NEXT:      return %[[CST]], %[[CST_0]], %[[TRUE]], %[[C3_I8]], %[[C1065353216_I32]], %[[CST_1]] : f32, f32, i1, i8, i32, bf16
// CHECK-NEXT:    }
// CHECK-NEXT:  }
func.func @float_constants() -> (f32, f32, i1, i8, i32, bf16) {
  %x = arith.constant 1.0 : f32
  %y = arith.constant 3.0 : f32
  %0 = arith.divf %x, %y : f32
  %1 = math.exp %x : f32
  %2 = arith.cmpf olt, %x, %y : f32
  %3 = arith.fptosi %y : f32 to i8
  %4 = arith.bitcast %x : f32 to i32
  %5 = arith.truncf %y : f32 to bf16
  return %0, %1, %2, %3, %4, %5 : f32, f32, i1, i8, i32, bf16
}

// -----

// CHECK:       module {
// CHECK-LABEL:   func.func @dense_constants() -> (tensor<2xi8>, tensor<2xf32>, tensor<2xi8>) {
// CHECK-NEXT:      %[[CST:.+]] = arith.constant dense<[2, -128]> : tensor<2xi8>
// CHECK-NEXT:      %[[CST_0:.+]] = arith.constant dense<[1.000000e+00, 1.270000e+02]> : tensor<2xf32>
// CHECK-NEXT:      %[[CST_1:.+]] = arith.constant dense<2> : tensor<2xi8>
// CHECK-NEXT:      return %[[CST]], %[[CST_0]], %[[CST_1]] : tensor<2xi8>, tensor<2xf32>, tensor<2xi8>
// CHECK-NEXT:    }
// CHECK-NEXT:  }
func.func @dense_constants() -> (tensor<2xi8>, tensor<2xf32>, tensor<2xi8>) {
  %x = arith.constant dense<[1, 127]> : tensor<2xi8>
  %y = arith.constant dense<1> : tensor<2xi8>
  %0 = arith.addi %x, %y : tensor<2xi8>
  %1 = arith.sitofp %x : tensor<2xi8> to tensor<2xf32>
  %2 = arith.addi %y, %y : tensor<2xi8>
  return %0, %1, %2 : tensor<2xi8>, tensor<2xf32>, tensor<2xi8>
}

// -----

// CHECK:       module {
// CHECK-LABEL:   func.func @identities(
// CHECK-SAME:        %[[ARG0:[^ ,]+]]: i32, %[[ARG1:[^ ,]+]]: i32) -> (i32, i32, i32, i32, i32, i32, i32, i1) {
// CHECK-NEXT:      %[[C0_I32:.+]] = arith.constant 0 : i32
// CHECK-NEXT:      %[[TRUE:.+]] = arith.constant true
// CHECK-NEXT:      return %[[ARG0]], %[[C0_I32]], %[[ARG0]], %[[C0_I32]], %[[C0_I32]], %[[C0_I32]], %[[ARG0]], %[[TRUE]] : i32, i32, i32, i32, i32, i32, i32, i1
// CHECK-NEXT:    }
// CHECK-NEXT:  }
func.func @identities(%a: i32, %b: i32) -> (i32, i32, i32, i32, i32, i32, i32, i1) {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %c-1 = arith.constant -1 : i32
  %0 = arith.addi %c0, %a : i32
  %1 = arith.muli %a, %c0 : i32
  %2 = arith.andi %a, %c-1 : i32
  %3 = arith.subi %a, %a : i32
  %4 = arith.remsi %a, %c1 : i32
  %5 = arith.minui %a, %c0 : i32
  %6 = arith.addi %a, %b : i32
  %7 = arith.subi %6, %b : i32
  %8 = arith.cmpi sle, %a, %a : i32
  return %0, %1, %2, %3, %4, %5, %7, %8 : i32, i32, i32, i32, i32, i32, i32, i1
}

// -----

// CHECK:       module {
// CHECK-LABEL:   func.func @only_minus_zero_is_neutral(
// CHECK-SAME:        %[[ARG0:.+]]: f32) -> (f32, f32, f32, f32) {
// CHECK-NEXT:      %[[CST:.+]] = arith.constant 0.000000e+00 : f32
// CHECK-NEXT:      %[[ADDF:.+]] = arith.addf %[[ARG0]], %[[CST]] : f32
// CHECK-NEXT:      %[[MULF:.+]] = arith.mulf %[[ARG0]], %[[CST]] : f32
// CHECK-NEXT:      return %[[ADDF]], %[[ARG0]], %[[ARG0]], %[[MULF]] : f32, f32, f32, f32
// CHECK-NEXT:    }
// CHECK-NEXT:  }
func.func @only_minus_zero_is_neutral(%f: f32) -> (f32, f32, f32, f32) {
  %x = arith.constant 0.0 : f32
  %y = arith.constant -0.0 : f32
  %0 = arith.addf %f, %x : f32
  %1 = arith.addf %f, %y : f32
  %2 = arith.subf %f, %x : f32
  %3 = arith.mulf %f, %x : f32
  return %0, %1, %2, %3 : f32, f32, f32, f32
}

// -----

// CHECK:       module {
// CHECK-LABEL:   func.func @offsets(
// CHECK-SAME:        %[[ARG0:.+]]: i32) -> (i32, i32, i32, i32, i32, i32, i32, i32, i32) {
// CHECK-NEXT:      %[[C7_I32:.+]] = arith.constant 7 : i32
// CHECK-NEXT:      %[[C_7_I32:.+]] = arith.constant -7 : i32
// CHECK-NEXT:      %[[C13_I32:.+]] = arith.constant 13 : i32
// CHECK-NEXT:      %[[ADDI:.+]] = arith.addi %[[ARG0]], %[[C13_I32]] : i32
// CHECK-NEXT:      %[[ADDI_1:.+]] = arith.addi %[[ARG0]], %[[C_7_I32]] : i32
// CHECK-NEXT:      %[[SUBI:.+]] = arith.subi %[[C7_I32]], %[[ARG0]] : i32
// CHECK-NEXT:      %[[ADDI_2:.+]] = arith.addi %[[ARG0]], %[[C7_I32]] : i32
// CHECK-NEXT:      %[[SUBI_1:.+]] = arith.subi %[[ARG0]], %[[C13_I32]] : i32
// CHECK-NEXT:      %[[SUBI_2:.+]] = arith.subi %[[C13_I32]], %[[ARG0]] : i32
// CHECK-NEXT:      %[[SUBI_3:.+]] = arith.subi %[[C13_I32]], %[[ARG0]] : i32
// CHECK-NEXT:      %[[SUBI_4:.+]] = arith.subi %[[C_7_I32]], %[[ARG0]] : i32
// CHECK-NEXT:      %[[ADDI_3:.+]] = arith.addi %[[ARG0]], %[[C7_I32]] : i32
// CHECK-NEXT:      return %[[ADDI]], %[[ADDI_1]], %[[SUBI]], %[[ADDI_2]], %[[SUBI_1]], %[[SUBI_2]], %[[SUBI_3]], %[[SUBI_4]], %[[ADDI_3]] : i32, i32, i32, i32, i32, i32, i32, i32, i32
// CHECK-NEXT:    }
// CHECK-NEXT:  }
func.func @offsets(%a: i32) -> (i32, i32, i32, i32, i32, i32, i32, i32, i32) {
  %c3 = arith.constant 3 : i32
  %c10 = arith.constant 10 : i32
  %0 = arith.addi %a, %c3 : i32
  %1 = arith.subi %a, %c3 : i32
  %2 = arith.subi %c3, %a : i32
  %3 = arith.addi %0, %c10 : i32
  %4 = arith.subi %0, %c10 : i32
  %5 = arith.subi %c10, %0 : i32
  %6 = arith.addi %1, %c10 : i32
  %7 = arith.subi %1, %c10 : i32
  %8 = arith.subi %c10, %1 : i32
  %9 = arith.addi %2, %c10 : i32
  %10 = arith.subi %2, %c10 : i32
  %11 = arith.subi %c10, %2 : i32
  return %3, %4, %5, %6, %7, %8, %9, %10, %11 : i32, i32, i32, i32, i32, i32, i32, i32, i32
}

// -----

// CHECK:       module {
// CHECK-LABEL:   func.func @factors(
// CHECK-SAME:        %[[ARG0:[^ ,]+]]: i32, %[[ARG1:[^ ,]+]]: i32) -> (i32, i32) {
// CHECK-NEXT:      %[[C30_I32:.+]] = arith.constant 30 : i32
// CHECK-NEXT:      %[[MULI:.+]] = arith.muli %[[ARG0]], %[[C30_I32]] : i32
// CHECK-NEXT:      %[[SUBI:.+]] = arith.subi %[[ARG0]], %[[ARG1]] : i32
// CHECK-NEXT:      return %[[MULI]], %[[SUBI]] : i32, i32
// CHECK-NEXT:    }
// CHECK-NEXT:  }
func.func @factors(%a: i32, %b: i32) -> (i32, i32) {
  %c3 = arith.constant 3 : i32
  %c10 = arith.constant 10 : i32
  %c-1 = arith.constant -1 : i32
  %0 = arith.muli %a, %c3 : i32
  %1 = arith.muli %0, %c10 : i32
  %2 = arith.muli %b, %c-1 : i32
  %3 = arith.addi %a, %2 : i32
  return %1, %3 : i32, i32
}

// -----

// CHECK:       module {
// CHECK-LABEL:   func.func @masks(
// CHECK-SAME:        %[[ARG0:.+]]: i32) -> (i32, i32, i32) {
// CHECK-NEXT:      %[[C11_I32:.+]] = arith.constant 11 : i32
// CHECK-NEXT:      %[[C9_I32:.+]] = arith.constant 9 : i32
// CHECK-NEXT:      %[[C2_I32:.+]] = arith.constant 2 : i32
// CHECK-NEXT:      %[[ANDI:.+]] = arith.andi %[[ARG0]], %[[C2_I32]] : i32
// CHECK-NEXT:      %[[XORI:.+]] = arith.xori %[[ARG0]], %[[C9_I32]] : i32
// CHECK-NEXT:      %[[ORI:.+]] = arith.ori %[[ARG0]], %[[C11_I32]] : i32
// CHECK-NEXT:      return %[[ANDI]], %[[XORI]], %[[ORI]] : i32, i32, i32
// CHECK-NEXT:    }
// CHECK-NEXT:  }
func.func @masks(%a: i32) -> (i32, i32, i32) {
  %c3 = arith.constant 3 : i32
  %c10 = arith.constant 10 : i32
  %0 = arith.andi %a, %c3 : i32
  %1 = arith.andi %0, %c10 : i32
  %2 = arith.xori %a, %c3 : i32
  %3 = arith.xori %2, %c10 : i32
  %4 = arith.ori %a, %c3 : i32
  %5 = arith.ori %4, %c10 : i32
  return %1, %3, %5 : i32, i32, i32
}

// -----

// CHECK:       module {
// CHECK-LABEL:   func.func @comparisons(
// CHECK-SAME:        %[[ARG0:[^ ,]+]]: i32, %[[ARG1:[^ ,]+]]: i32, %[[ARG2:[^ ,]+]]: i8, %[[ARG3:[^ ,]+]]: i8) -> (i1, i1, i1, i32) {
// CHECK-NEXT:      %[[C3_I32:.+]] = arith.constant 3 : i32
// CHECK-NEXT:      %[[CMPI:.+]] = arith.cmpi sgt, %[[ARG0]], %[[C3_I32]] : i32
// CHECK-NEXT:      %[[CMPI_1:.+]] = arith.cmpi uge, %[[ARG0]], %[[ARG1]] : i32
// CHECK-NEXT:      %[[CMPI_2:.+]] = arith.cmpi eq, %[[ARG2]], %[[ARG3]] : i8
// CHECK-NEXT:      %[[ANDI:.+]] = arith.andi %[[ARG2]], %[[ARG3]] : i8
// CHECK-NEXT:      %[[EXTUI:.+]] = arith.extui %[[ANDI]] : i8 to i32
// CHECK-NEXT:      return %[[CMPI]], %[[CMPI_1]], %[[CMPI_2]], %[[EXTUI]] : i1, i1, i1, i32
// CHECK-NEXT:    }
// CHECK-NEXT:  }
func.func @comparisons(%a: i32, %b: i32, %s: i8, %t: i8) -> (i1, i1, i1, i32) {
  %c3 = arith.constant 3 : i32
  %true = arith.constant true
  %0 = arith.cmpi slt, %c3, %a : i32
  %1 = arith.cmpi ult, %a, %b : i32
  %2 = arith.xori %1, %true : i1
  %3 = arith.extui %s : i8 to i32
  %4 = arith.extui %t : i8 to i32
  %5 = arith.cmpi eq, %3, %4 : i32
  %6 = arith.andi %3, %4 : i32
  return %0, %2, %5, %6 : i1, i1, i1, i32
}

// -----

// CHECK:       module {
// CHECK-LABEL:   func.func @selects(
// CHECK-SAME:        %[[ARG0:[^ ,]+]]: i32, %[[ARG1:[^ ,]+]]: i32, %[[ARG2:[^ ,]+]]: i1, %[[ARG3:[^ ,]+]]: i1) -> (i32, i32, i32, i32, i32) {
// CHECK-NEXT:      %[[TRUE:.+]] = arith.constant true
// CHECK-NEXT:      %[[EXTUI:.+]] = arith.extui %[[ARG2]] : i1 to i32
// CHECK-NEXT:      %[[SELECT:.+]] = arith.select %[[ARG2]], %[[ARG1]], %[[ARG0]] : i32
// CHECK-NEXT:      %[[XORI:.+]] = arith.xori %[[ARG3]], %[[TRUE]] : i1
// CHECK-NEXT:      %[[EXTUI_1:.+]] = arith.extui %[[XORI]] : i1 to i32
// CHECK-NEXT:      return %[[EXTUI]], %[[SELECT]], %[[ARG1]], %[[ARG0]], %[[EXTUI_1]] : i32, i32, i32, i32, i32
// CHECK-NEXT:    }
// CHECK-NEXT:  }
func.func @selects(%a: i32, %b: i32, %p: i1, %q: i1) -> (i32, i32, i32, i32, i32) {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %true = arith.constant true
  %0 = arith.select %p, %c1, %c0 : i32
  %1 = arith.xori %p, %true : i1
  %2 = arith.select %1, %a, %b : i32
  %3 = arith.cmpi eq, %a, %b : i32
  %4 = arith.select %3, %a, %b : i32
  %5 = arith.select %true, %a, %b : i32
  %6 = arith.select %q, %c0, %c1 : i32
  return %0, %2, %4, %5, %6 : i32, i32, i32, i32, i32
}

// -----

// CHECK:       module {
// CHECK-LABEL:   func.func @cast_chains(
// CHECK-SAME:        %[[ARG0:[^ ,]+]]: i8, %[[ARG1:[^ ,]+]]: f16) -> (i64, i16, i8, i4, index, f16, i64) {
// CHECK-NEXT:      %[[EXTSI:.+]] = arith.extsi %[[ARG0]] : i8 to i64
// CHECK-NEXT:      %[[EXTSI_1:.+]] = arith.extsi %[[ARG0]] : i8 to i16
// CHECK-NEXT:      %[[TRUNCI:.+]] = arith.trunci %[[ARG0]] : i8 to i4
// CHECK-NEXT:      %[[INDEX_CAST:.+]] = arith.index_cast %[[ARG0]] : i8 to index
// CHECK-NEXT:      %[[EXTF:.+]] = arith.extf %[[ARG1]] : f16 to f32
// CHECK-NEXT:      %[[TRUNCF:.+]] = arith.truncf %[[EXTF]] : f32 to f16
// CHECK-NEXT:      %[[EXTUI:.+]] = arith.extui %[[ARG0]] : i8 to i64
// CHECK-NEXT:      return %[[EXTSI]], %[[EXTSI_1]], %[[ARG0]], %[[TRUNCI]], %[[INDEX_CAST]], %[[TRUNCF]], %[[EXTUI]] : i64, i16, i8, i4, index, f16, i64
// CHECK-NEXT:    }
// CHECK-NEXT:  }
func.func @cast_chains(%s: i8, %h: f16) -> (i64, i16, i8, i4, index, f16, i64) {
  %0 = arith.extsi %s : i8 to i32
  %1 = arith.extsi %0 : i32 to i64
  %2 = arith.trunci %0 : i32 to i16
  %3 = arith.trunci %0 : i32 to i8
  %4 = arith.trunci %0 : i32 to i4
  %5 = arith.index_cast %0 : i32 to index
  %6 = arith.extf %h : f16 to f32
  %7 = arith.truncf %6 : f32 to f16
  %8 = arith.extui %s : i8 to i32
  %9 = arith.extsi %8 : i32 to i64
  return %1, %2, %3, %4, %5, %7, %9 : i64, i16, i8, i4, index, f16, i64
}

// -----

// CHECK:       module {
// CHECK-LABEL:   func.func @cast_to_float(
// CHECK-SAME:        %[[ARG0:.+]]: i8) -> f32 {
// CHECK-NEXT:      %[[SITOFP:.+]] = arith.sitofp %[[ARG0]] : i8 to f32
// CHECK-NEXT:      return %[[SITOFP]] : f32
// CHECK-NEXT:    }
// CHECK-NEXT:  }
func.func @cast_to_float(%s: i8) -> (f32) {
  %0 = arith.extsi %s : i8 to i32
  %1 = arith.sitofp %0 : i32 to f32
  return %1 : f32
}

// -----

// CHECK:       module {
// CHECK-LABEL:   func.func @lossy_index_trip_stays(
// CHECK-SAME:        %[[ARG0:[^ ,]+]]: i32, %[[ARG1:[^ ,]+]]: index) -> (index, i32) {
// CHECK-NEXT:      %[[INDEX_CAST:.+]] = arith.index_cast %[[ARG1]] : index to i32
// CHECK-NEXT:      %[[INDEX_CAST_1:.+]] = arith.index_cast %[[INDEX_CAST]] : i32 to index
// CHECK-NEXT:      return %[[INDEX_CAST_1]], %[[ARG0]] : index, i32
// CHECK-NEXT:    }
// CHECK-NEXT:  }
func.func @lossy_index_trip_stays(%a: i32, %n: index) -> (index, i32) {
  %0 = arith.index_cast %n : index to i32
  %1 = arith.index_cast %0 : i32 to index
  %2 = arith.index_cast %a : i32 to index
  %3 = arith.index_cast %2 : index to i32
  return %1, %3 : index, i32
}

// -----

// CHECK:       module {
// CHECK-LABEL:   func.func @complex_parts(
// CHECK-SAME:        %[[ARG0:[^ ,]+]]: f32, %[[ARG1:[^ ,]+]]: f32) -> (f32, f32) {
// CHECK-NEXT:      %[[CST:.+]] = arith.constant 1.000000e+00 : f32
// CHECK-NEXT:      return %[[ARG1]], %[[CST]] : f32, f32
// CHECK-NEXT:    }
// CHECK-NEXT:  }
func.func @complex_parts(%f: f32, %g: f32) -> (f32, f32) {
  %0 = complex.create %f, %g : complex<f32>
  %1 = complex.im %0 : complex<f32>
  %2 = complex.constant [1.0 : f32, 2.0 : f32] : complex<f32>
  %3 = complex.re %2 : complex<f32>
  return %1, %3 : f32, f32
}
