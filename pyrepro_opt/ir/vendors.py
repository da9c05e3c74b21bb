"""What we know of the vendors' tools beyond the dialects that we declare."""

from __future__ import annotations

OLDER_DIALECTS = frozenset(
    {"annotation", "ave", "hacc", "hfusion", "hivm", "mathExt", "memref_ext", "scope"}
)
"""Only bishengir-opt has these, so a file that uses one is in its version of MLIR."""

PARTLY_DECLARED = frozenset({"hfusion", "mathExt", "vector"})
"""Their other ops and attributes pass through, as those of a dialect that we do not declare."""

_NAMES = """
    acc affine amdgpu amx arith arm_neon arm_sme arm_sve async bishengir_test bufferization builtin
    cf check chlo complex dlti emitc flow func gpu hal hal_inline hal_loader index io_parameters
    irdl iree_codegen iree_cpu iree_encoding iree_gpu iree_linalg_ext iree_map iree_tensor_ext
    iree_vector_ext linalg llvm math mathExt memref mesh ml_program mpi nvgpu nvvm omp pcf pdl
    pdl_interp polynomial ptr quant rocdl rocm scf scope shape smt sparse_tensor spirv stablehlo
    stream symbol tensor tm_tensor torch torch_c tosa transform ub util vector vhlo vm vmvx
    x86vector xegpu
    ascend_dpx gluon hivm_regbaseintrins hmap nvws proton proton_gpu triton_nvgpu tt ttg ttgext tti
    ttng
"""
VENDOR_DIALECTS = OLDER_DIALECTS | frozenset(_NAMES.split())
"""All that iree-opt or either bishengir-opt registers. Any other prefix is likely a typo."""

ALIASES = {
    "#iree_codegen.compilation_info": "compilation",
    "#iree_codegen.lowering_config": "config",
    "#iree_codegen.translation_info": "translation",
    "#iree_cpu.lowering_config": "config",
    "#iree_vector_ext.nested_layout": "nested",
}
"""The names under which iree-opt prints some attributes that only pass through us."""
