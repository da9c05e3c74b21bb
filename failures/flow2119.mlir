module attributes {stream.affinity.default = #hal.device.affinity<@a>} {
util.global private @a = #hal.device.target<"local", [#hal.executable.target<"vmvx", "vmvx-bytecode-fb", {iree.encoding.resolver = #iree_cpu.vmvx_encoding_resolver<>, ukernels = "none"}>]> : !hal.device
flow.executable private @inplace_8_8_8 {
flow.executable.export public @inplace_8_8_8 workgroups() -> (index, index, index) {
%x, %y, %z = iree_tensor_ext.dispatch.workgroup_count_from_slice()
flow.return %x, %y, %z : index, index, index
}
builtin.module {
func.func @inplace_8_8_8(%a_: !iree_tensor_ext.dispatch.tensor<readwrite:tensor<8xi32>>, %b_: !iree_tensor_ext.dispatch.tensor<readonly:tensor<8xi32>>) {
%a = iree_tensor_ext.dispatch.tensor.load %a_, offsets = [0], sizes = [8], strides = [1] : !iree_tensor_ext.dispatch.tensor<readwrite:tensor<8xi32>> -> tensor<8xi32>
%b = iree_tensor_ext.dispatch.tensor.load %b_, offsets = [0], sizes = [8], strides = [1] : !iree_tensor_ext.dispatch.tensor<readonly:tensor<8xi32>> -> tensor<8xi32>
%wl8 = arith.constant 8 : index
%wl1 = arith.constant 1 : index
%wthree = arith.constant 3 : i32
%wone = arith.constant 1 : i32
%w = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>], iterator_types = ["parallel"]} outs(%a : tensor<8xi32>) {
^bb0(%wo0: i32):
%wi = linalg.index 0 : index
%wh = arith.subi %wl8, %wl1 : index
%wj = arith.subi %wh, %wi : index
%wja = arith.remui %wj, %wl8 : index
%wib = arith.remui %wj, %wl8 : index
%wy = tensor.extract %b[%wib] : tensor<8xi32>
%wp = arith.muli %wo0, %wthree : i32
%wq = arith.addi %wp, %wy : i32
%wr = arith.addi %wq, %wone : i32
linalg.yield %wr : i32
} -> tensor<8xi32>
iree_tensor_ext.dispatch.tensor.store %w, %a_, offsets = [0], sizes = [8], strides = [1] : tensor<8xi32> -> !iree_tensor_ext.dispatch.tensor<readwrite:tensor<8xi32>>
return
}
}
}
flow.executable private @mix_8_8_4 {
flow.executable.export public @mix_8_8_4 workgroups() -> (index, index, index) {
%x, %y, %z = iree_tensor_ext.dispatch.workgroup_count_from_slice()
flow.return %x, %y, %z : index, index, index
}
builtin.module {
func.func @mix_8_8_4(%a_: !iree_tensor_ext.dispatch.tensor<readonly:tensor<8xi32>>, %b_: !iree_tensor_ext.dispatch.tensor<readonly:tensor<8xi32>>, %r0_: !iree_tensor_ext.dispatch.tensor<writeonly:tensor<4xi32>>) {
%a = iree_tensor_ext.dispatch.tensor.load %a_, offsets = [0], sizes = [8], strides = [1] : !iree_tensor_ext.dispatch.tensor<readonly:tensor<8xi32>> -> tensor<8xi32>
%b = iree_tensor_ext.dispatch.tensor.load %b_, offsets = [0], sizes = [8], strides = [1] : !iree_tensor_ext.dispatch.tensor<readonly:tensor<8xi32>> -> tensor<8xi32>
%wl8 = arith.constant 8 : index
%wl1 = arith.constant 1 : index
%wl4 = arith.constant 4 : index
%wthree = arith.constant 3 : i32
%wone = arith.constant 1 : i32
%we = tensor.empty() : tensor<4xi32>
%w = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>], iterator_types = ["parallel"]} outs(%we : tensor<4xi32>) {
^bb0(%wo0: i32):
%wi = linalg.index 0 : index
%wh = arith.subi %wl4, %wl1 : index
%wj = arith.subi %wh, %wi : index
%wja = arith.remui %wj, %wl8 : index
%wib = arith.remui %wi, %wl8 : index
%wy = tensor.extract %b[%wib] : tensor<8xi32>
%wx = tensor.extract %a[%wja] : tensor<8xi32>
%wp = arith.muli %wx, %wthree : i32
%wq = arith.addi %wp, %wy : i32
%wr = arith.addi %wq, %wone : i32
linalg.yield %wr : i32
} -> tensor<4xi32>
iree_tensor_ext.dispatch.tensor.store %w, %r0_, offsets = [0], sizes = [4], strides = [1] : tensor<4xi32> -> !iree_tensor_ext.dispatch.tensor<writeonly:tensor<4xi32>>
return
}
}
}
flow.executable private @inplace_8_4_8 {
flow.executable.export public @inplace_8_4_8 workgroups() -> (index, index, index) {
%x, %y, %z = iree_tensor_ext.dispatch.workgroup_count_from_slice()
flow.return %x, %y, %z : index, index, index
}
builtin.module {
func.func @inplace_8_4_8(%a_: !iree_tensor_ext.dispatch.tensor<readwrite:tensor<8xi32>>, %b_: !iree_tensor_ext.dispatch.tensor<readonly:tensor<4xi32>>) {
%a = iree_tensor_ext.dispatch.tensor.load %a_, offsets = [0], sizes = [8], strides = [1] : !iree_tensor_ext.dispatch.tensor<readwrite:tensor<8xi32>> -> tensor<8xi32>
%b = iree_tensor_ext.dispatch.tensor.load %b_, offsets = [0], sizes = [4], strides = [1] : !iree_tensor_ext.dispatch.tensor<readonly:tensor<4xi32>> -> tensor<4xi32>
%wl8 = arith.constant 8 : index
%wl1 = arith.constant 1 : index
%wl4 = arith.constant 4 : index
%wthree = arith.constant 3 : i32
%wone = arith.constant 1 : i32
%w = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>], iterator_types = ["parallel"]} outs(%a : tensor<8xi32>) {
^bb0(%wo0: i32):
%wi = linalg.index 0 : index
%wh = arith.subi %wl8, %wl1 : index
%wj = arith.subi %wh, %wi : index
%wja = arith.remui %wj, %wl8 : index
%wib = arith.remui %wj, %wl4 : index
%wy = tensor.extract %b[%wib] : tensor<4xi32>
%wp = arith.muli %wo0, %wthree : i32
%wq = arith.addi %wp, %wy : i32
%wr = arith.addi %wq, %wone : i32
linalg.yield %wr : i32
} -> tensor<8xi32>
iree_tensor_ext.dispatch.tensor.store %w, %a_, offsets = [0], sizes = [8], strides = [1] : tensor<8xi32> -> !iree_tensor_ext.dispatch.tensor<readwrite:tensor<8xi32>>
return
}
}
}
flow.executable private @inplace_4_8_4 {
flow.executable.export public @inplace_4_8_4 workgroups() -> (index, index, index) {
%x, %y, %z = iree_tensor_ext.dispatch.workgroup_count_from_slice()
flow.return %x, %y, %z : index, index, index
}
builtin.module {
func.func @inplace_4_8_4(%a_: !iree_tensor_ext.dispatch.tensor<readwrite:tensor<4xi32>>, %b_: !iree_tensor_ext.dispatch.tensor<readonly:tensor<8xi32>>) {
%a = iree_tensor_ext.dispatch.tensor.load %a_, offsets = [0], sizes = [4], strides = [1] : !iree_tensor_ext.dispatch.tensor<readwrite:tensor<4xi32>> -> tensor<4xi32>
%b = iree_tensor_ext.dispatch.tensor.load %b_, offsets = [0], sizes = [8], strides = [1] : !iree_tensor_ext.dispatch.tensor<readonly:tensor<8xi32>> -> tensor<8xi32>
%wl8 = arith.constant 8 : index
%wl1 = arith.constant 1 : index
%wl4 = arith.constant 4 : index
%wthree = arith.constant 3 : i32
%wone = arith.constant 1 : i32
%w = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>], iterator_types = ["parallel"]} outs(%a : tensor<4xi32>) {
^bb0(%wo0: i32):
%wi = linalg.index 0 : index
%wh = arith.subi %wl4, %wl1 : index
%wj = arith.subi %wh, %wi : index
%wja = arith.remui %wj, %wl4 : index
%wib = arith.remui %wj, %wl8 : index
%wy = tensor.extract %b[%wib] : tensor<8xi32>
%wp = arith.muli %wo0, %wthree : i32
%wq = arith.addi %wp, %wy : i32
%wr = arith.addi %wq, %wone : i32
linalg.yield %wr : i32
} -> tensor<4xi32>
iree_tensor_ext.dispatch.tensor.store %w, %a_, offsets = [0], sizes = [4], strides = [1] : tensor<4xi32> -> !iree_tensor_ext.dispatch.tensor<readwrite:tensor<4xi32>>
return
}
}
}
flow.executable private @inplace_4_4_4 {
flow.executable.export public @inplace_4_4_4 workgroups() -> (index, index, index) {
%x, %y, %z = iree_tensor_ext.dispatch.workgroup_count_from_slice()
flow.return %x, %y, %z : index, index, index
}
builtin.module {
func.func @inplace_4_4_4(%a_: !iree_tensor_ext.dispatch.tensor<readwrite:tensor<4xi32>>, %b_: !iree_tensor_ext.dispatch.tensor<readonly:tensor<4xi32>>) {
%a = iree_tensor_ext.dispatch.tensor.load %a_, offsets = [0], sizes = [4], strides = [1] : !iree_tensor_ext.dispatch.tensor<readwrite:tensor<4xi32>> -> tensor<4xi32>
%b = iree_tensor_ext.dispatch.tensor.load %b_, offsets = [0], sizes = [4], strides = [1] : !iree_tensor_ext.dispatch.tensor<readonly:tensor<4xi32>> -> tensor<4xi32>
%wl1 = arith.constant 1 : index
%wl4 = arith.constant 4 : index
%wthree = arith.constant 3 : i32
%wone = arith.constant 1 : i32
%w = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>], iterator_types = ["parallel"]} outs(%a : tensor<4xi32>) {
^bb0(%wo0: i32):
%wi = linalg.index 0 : index
%wh = arith.subi %wl4, %wl1 : index
%wj = arith.subi %wh, %wi : index
%wja = arith.remui %wj, %wl4 : index
%wib = arith.remui %wj, %wl4 : index
%wy = tensor.extract %b[%wib] : tensor<4xi32>
%wp = arith.muli %wo0, %wthree : i32
%wq = arith.addi %wp, %wy : i32
%wr = arith.addi %wq, %wone : i32
linalg.yield %wr : i32
} -> tensor<4xi32>
iree_tensor_ext.dispatch.tensor.store %w, %a_, offsets = [0], sizes = [4], strides = [1] : tensor<4xi32> -> !iree_tensor_ext.dispatch.tensor<readwrite:tensor<4xi32>>
return
}
}
}
flow.executable private @inplace_32_8_32 {
flow.executable.export public @inplace_32_8_32 workgroups() -> (index, index, index) {
%x, %y, %z = iree_tensor_ext.dispatch.workgroup_count_from_slice()
flow.return %x, %y, %z : index, index, index
}
builtin.module {
func.func @inplace_32_8_32(%a_: !iree_tensor_ext.dispatch.tensor<readwrite:tensor<32xi32>>, %b_: !iree_tensor_ext.dispatch.tensor<readonly:tensor<8xi32>>) {
%a = iree_tensor_ext.dispatch.tensor.load %a_, offsets = [0], sizes = [32], strides = [1] : !iree_tensor_ext.dispatch.tensor<readwrite:tensor<32xi32>> -> tensor<32xi32>
%b = iree_tensor_ext.dispatch.tensor.load %b_, offsets = [0], sizes = [8], strides = [1] : !iree_tensor_ext.dispatch.tensor<readonly:tensor<8xi32>> -> tensor<8xi32>
%wl32 = arith.constant 32 : index
%wl8 = arith.constant 8 : index
%wl1 = arith.constant 1 : index
%wthree = arith.constant 3 : i32
%wone = arith.constant 1 : i32
%w = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>], iterator_types = ["parallel"]} outs(%a : tensor<32xi32>) {
^bb0(%wo0: i32):
%wi = linalg.index 0 : index
%wh = arith.subi %wl32, %wl1 : index
%wj = arith.subi %wh, %wi : index
%wja = arith.remui %wj, %wl32 : index
%wib = arith.remui %wj, %wl8 : index
%wy = tensor.extract %b[%wib] : tensor<8xi32>
%wp = arith.muli %wo0, %wthree : i32
%wq = arith.addi %wp, %wy : i32
%wr = arith.addi %wq, %wone : i32
linalg.yield %wr : i32
} -> tensor<32xi32>
iree_tensor_ext.dispatch.tensor.store %w, %a_, offsets = [0], sizes = [32], strides = [1] : tensor<32xi32> -> !iree_tensor_ext.dispatch.tensor<readwrite:tensor<32xi32>>
return
}
}
}
flow.executable private @mix_32_32_32 {
flow.executable.export public @mix_32_32_32 workgroups() -> (index, index, index) {
%x, %y, %z = iree_tensor_ext.dispatch.workgroup_count_from_slice()
flow.return %x, %y, %z : index, index, index
}
builtin.module {
func.func @mix_32_32_32(%a_: !iree_tensor_ext.dispatch.tensor<readonly:tensor<32xi32>>, %b_: !iree_tensor_ext.dispatch.tensor<readonly:tensor<32xi32>>, %r0_: !iree_tensor_ext.dispatch.tensor<writeonly:tensor<32xi32>>) {
%a = iree_tensor_ext.dispatch.tensor.load %a_, offsets = [0], sizes = [32], strides = [1] : !iree_tensor_ext.dispatch.tensor<readonly:tensor<32xi32>> -> tensor<32xi32>
%b = iree_tensor_ext.dispatch.tensor.load %b_, offsets = [0], sizes = [32], strides = [1] : !iree_tensor_ext.dispatch.tensor<readonly:tensor<32xi32>> -> tensor<32xi32>
%wl32 = arith.constant 32 : index
%wl1 = arith.constant 1 : index
%wthree = arith.constant 3 : i32
%wone = arith.constant 1 : i32
%we = tensor.empty() : tensor<32xi32>
%w = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>], iterator_types = ["parallel"]} outs(%we : tensor<32xi32>) {
^bb0(%wo0: i32):
%wi = linalg.index 0 : index
%wh = arith.subi %wl32, %wl1 : index
%wj = arith.subi %wh, %wi : index
%wja = arith.remui %wj, %wl32 : index
%wib = arith.remui %wi, %wl32 : index
%wy = tensor.extract %b[%wib] : tensor<32xi32>
%wx = tensor.extract %a[%wja] : tensor<32xi32>
%wp = arith.muli %wx, %wthree : i32
%wq = arith.addi %wp, %wy : i32
%wr = arith.addi %wq, %wone : i32
linalg.yield %wr : i32
} -> tensor<32xi32>
iree_tensor_ext.dispatch.tensor.store %w, %r0_, offsets = [0], sizes = [32], strides = [1] : tensor<32xi32> -> !iree_tensor_ext.dispatch.tensor<writeonly:tensor<32xi32>>
return
}
}
}
flow.executable private @mix_4_32_32 {
flow.executable.export public @mix_4_32_32 workgroups() -> (index, index, index) {
%x, %y, %z = iree_tensor_ext.dispatch.workgroup_count_from_slice()
flow.return %x, %y, %z : index, index, index
}
builtin.module {
func.func @mix_4_32_32(%a_: !iree_tensor_ext.dispatch.tensor<readonly:tensor<4xi32>>, %b_: !iree_tensor_ext.dispatch.tensor<readonly:tensor<32xi32>>, %r0_: !iree_tensor_ext.dispatch.tensor<writeonly:tensor<32xi32>>) {
%a = iree_tensor_ext.dispatch.tensor.load %a_, offsets = [0], sizes = [4], strides = [1] : !iree_tensor_ext.dispatch.tensor<readonly:tensor<4xi32>> -> tensor<4xi32>
%b = iree_tensor_ext.dispatch.tensor.load %b_, offsets = [0], sizes = [32], strides = [1] : !iree_tensor_ext.dispatch.tensor<readonly:tensor<32xi32>> -> tensor<32xi32>
%wl32 = arith.constant 32 : index
%wl1 = arith.constant 1 : index
%wl4 = arith.constant 4 : index
%wthree = arith.constant 3 : i32
%wone = arith.constant 1 : i32
%we = tensor.empty() : tensor<32xi32>
%w = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>], iterator_types = ["parallel"]} outs(%we : tensor<32xi32>) {
^bb0(%wo0: i32):
%wi = linalg.index 0 : index
%wh = arith.subi %wl32, %wl1 : index
%wj = arith.subi %wh, %wi : index
%wja = arith.remui %wj, %wl4 : index
%wib = arith.remui %wi, %wl32 : index
%wy = tensor.extract %b[%wib] : tensor<32xi32>
%wx = tensor.extract %a[%wja] : tensor<4xi32>
%wp = arith.muli %wx, %wthree : i32
%wq = arith.addi %wp, %wy : i32
%wr = arith.addi %wq, %wone : i32
linalg.yield %wr : i32
} -> tensor<32xi32>
iree_tensor_ext.dispatch.tensor.store %w, %r0_, offsets = [0], sizes = [32], strides = [1] : tensor<32xi32> -> !iree_tensor_ext.dispatch.tensor<writeonly:tensor<32xi32>>
return
}
}
}
util.global private mutable @g0 = dense<7> : tensor<4xi32>
util.global private mutable @g1 = dense<[-67, 44, 93, -93]> : tensor<4xi32>
util.func public @f0(%v1_: !hal.buffer_view, %n_: i32, %k_: i32) -> (!hal.buffer_view, !hal.buffer_view) attributes {iree.abi.stub} {
%c0 = arith.constant 0 : index
%c1 = arith.constant 1 : index
%c2 = arith.constant 2 : index
%c3 = arith.constant 3 : index
%c4 = arith.constant 4 : index
%c5 = arith.constant 5 : index
%c8 = arith.constant 8 : index
%c16 = arith.constant 16 : index
%c32 = arith.constant 32 : index
%c64 = arith.constant 64 : index
%n = arith.index_cast %n_ : i32 to index
%k = arith.index_cast %k_ : i32 to index
%v1 = hal.tensor.import %v1_ : !hal.buffer_view -> tensor<8xi32>
%v2m = arith.constant 1 : index
%v2d = arith.divui %k, %c2 : index
%v2 = arith.remui %v2d, %v2m : index
%v3 = flow.tensor.slice %v1[%v2 for %c8] : tensor<8xi32> -> tensor<8xi32>
%v4m = arith.constant 8 : index
%v4d = arith.divui %k, %c2 : index
%v4 = arith.remui %v4d, %v4m : index
%v5x = flow.tensor.load %v3[%v4] : tensor<8xi32>
%v5m = arith.constant 63 : i32
%v5y = arith.andi %v5x, %v5m : i32
%v5 = arith.index_cast %v5y : i32 to index
%v6 = flow.dispatch @inplace_8_8_8::@inplace_8_8_8(%v3, %v1) : (tensor<8xi32>, tensor<8xi32>) -> %v3
%v7a = arith.andi %k, %c1 : index
%v7 = arith.cmpi eq, %v7a, %c0 : index
%v8, %v9, %v10 = scf.if %v7 -> (tensor<8xi32>, tensor<8xi32>, tensor<4xi32>) {
%v11m = arith.constant 10 : index
%v11d = arith.divui %k, %c2 : index
%v11 = arith.remui %v11d, %v11m : index
%v12 = arith.index_cast %v11 : index to i32
%v13 = flow.tensor.splat %v12 : tensor<4xi32>
scf.yield %v3, %v6, %v13 : tensor<8xi32>, tensor<8xi32>, tensor<4xi32>
} else {
%v14 = flow.dispatch @mix_8_8_4::@mix_8_8_4(%v1, %v1) : (tensor<8xi32>, tensor<8xi32>) -> tensor<4xi32>
scf.yield %v1, %v6, %v14 : tensor<8xi32>, tensor<8xi32>, tensor<4xi32>
}
%v15 = flow.tensor.clone %v9 : tensor<8xi32>
%v16 = flow.dispatch @inplace_8_8_8::@inplace_8_8_8(%v15, %v8) : (tensor<8xi32>, tensor<8xi32>) -> %v15
%v17 = flow.dispatch @inplace_8_4_8::@inplace_8_4_8(%v15, %v10) : (tensor<8xi32>, tensor<4xi32>) -> %v15
%v18a = arith.andi %k, %c2 : index
%v18 = arith.cmpi eq, %v18a, %c0 : index
%v19, %v20 = scf.if %v18 -> (tensor<8xi32>, tensor<32xi32>) {
%v21 = flow.dispatch @inplace_8_8_8::@inplace_8_8_8(%v9, %v1) : (tensor<8xi32>, tensor<8xi32>) -> %v9
%v22 = flow.tensor.clone %v1 : tensor<8xi32>
%v23 = arith.constant 9 : index
%v24 = arith.index_cast %v23 : index to i32
%v25 = flow.tensor.splat %v24 : tensor<32xi32>
scf.yield %v17, %v25 : tensor<8xi32>, tensor<32xi32>
} else {
%v28m = arith.constant 5 : index
%v28d = arith.divui %v5, %c1 : index
%v28 = arith.remui %v28d, %v28m : index
%v27 = scf.for %v29 = %c0 to %v28 step %c1 iter_args(%v26 = %v16) -> (tensor<8xi32>) {
%v30m = arith.constant 1 : index
%v30d = arith.divui %k, %c3 : index
%v30 = arith.remui %v30d, %v30m : index
%v31 = flow.tensor.slice %v17[%v30 for %c8] : tensor<8xi32> -> tensor<8xi32>
%v32 = flow.dispatch @inplace_8_8_8::@inplace_8_8_8(%v31, %v8) : (tensor<8xi32>, tensor<8xi32>) -> %v31
%v33 = flow.dispatch @inplace_4_8_4::@inplace_4_8_4(%v10, %v3) : (tensor<4xi32>, tensor<8xi32>) -> %v10
%v34 = arith.constant 0 : index
%v35 = flow.tensor.update %v33, %v10[%v34] : tensor<4xi32> -> %v10 as tensor<4xi32>
scf.yield %v31 : tensor<8xi32>
}
%v36 = arith.constant 0 : index
%v37 = arith.index_cast %v36 : index to i32
%v38 = flow.tensor.splat %v37 : tensor<32xi32>
scf.yield %v1, %v38 : tensor<8xi32>, tensor<32xi32>
}
%v39a = arith.andi %v5, %c8 : index
%v39 = arith.cmpi eq, %v39a, %c0 : index
%v40, %v41, %v42 = scf.if %v39 -> (tensor<8xi32>, tensor<32xi32>, tensor<8xi32>) {
%v43 = util.global.load @g0 : tensor<4xi32>
%v44m = arith.constant 1 : index
%v44d = arith.divui %v5, %c2 : index
%v44 = arith.remui %v44d, %v44m : index
%v45 = flow.tensor.slice %v43[%v44 for %c4] : tensor<4xi32> -> tensor<4xi32>
%v46 = flow.dispatch @inplace_4_4_4::@inplace_4_4_4(%v45, %v43) : (tensor<4xi32>, tensor<4xi32>) -> %v45
scf.yield %v17, %v20, %v19 : tensor<8xi32>, tensor<32xi32>, tensor<8xi32>
} else {
%v47a = arith.andi %k, %c1 : index
%v47 = arith.cmpi eq, %v47a, %c0 : index
%v48, %v49 = scf.if %v47 -> (tensor<8xi32>, tensor<8xi32>) {
%v50 = flow.dispatch @inplace_8_8_8::@inplace_8_8_8(%v19, %v19) : (tensor<8xi32>, tensor<8xi32>) -> %v19
%v51 = arith.constant 0 : index
%v52 = flow.tensor.update %v50, %v19[%v51] : tensor<8xi32> -> %v19 as tensor<8xi32>
scf.yield %v8, %v3 : tensor<8xi32>, tensor<8xi32>
} else {
%v53 = flow.dispatch @inplace_32_8_32::@inplace_32_8_32(%v20, %v1) : (tensor<32xi32>, tensor<8xi32>) -> %v20
%v54 = flow.dispatch @inplace_32_8_32::@inplace_32_8_32(%v20, %v3) : (tensor<32xi32>, tensor<8xi32>) -> %v20
%v55 = util.global.load @g0 : tensor<4xi32>
%v56a = arith.andi %k, %c4 : index
%v56 = arith.cmpi eq, %v56a, %c0 : index
%v57, %v58, %v59 = scf.if %v56 -> (tensor<4xi32>, tensor<32xi32>, tensor<32xi32>) {
scf.yield %v55, %v54, %v53 : tensor<4xi32>, tensor<32xi32>, tensor<32xi32>
} else {
%v60 = flow.dispatch @mix_32_32_32::@mix_32_32_32(%v53, %v54) : (tensor<32xi32>, tensor<32xi32>) -> tensor<32xi32>
%v61 = flow.dispatch @mix_4_32_32::@mix_4_32_32(%v10, %v60) : (tensor<4xi32>, tensor<32xi32>) -> tensor<32xi32>
%v62m = arith.constant 1 : index
%v62d = arith.divui %v5, %c3 : index
%v62 = arith.remui %v62d, %v62m : index
%v63 = flow.tensor.update %v8, %v6[%v62] : tensor<8xi32> -> %v6 as tensor<8xi32>
%v64 = flow.dispatch @inplace_8_8_8::@inplace_8_8_8(%v63, %v63) : (tensor<8xi32>, tensor<8xi32>) -> %v63
scf.yield %v55, %v61, %v60 : tensor<4xi32>, tensor<32xi32>, tensor<32xi32>
}
scf.yield %v16, %v19 : tensor<8xi32>, tensor<8xi32>
}
%v65 = flow.tensor.clone %v15 : tensor<8xi32>
%v66 = flow.dispatch @inplace_8_8_8::@inplace_8_8_8(%v65, %v65) : (tensor<8xi32>, tensor<8xi32>) -> %v65
scf.yield %v66, %v20, %v65 : tensor<8xi32>, tensor<32xi32>, tensor<8xi32>
}
%e0 = hal.tensor.export %v41 : tensor<32xi32> -> !hal.buffer_view
util.return %e0, %v1_ : !hal.buffer_view, !hal.buffer_view
}
}

// calls: [{"name": "f0", "ins": [[33, 27, 26, -39, 2, -65, -25, -58]], "n": 5, "k": 20, "stored": [], "fences": false, "into": [], "donated": [], "dtype": "int32"}, {"name": "f0", "ins": [[-71, 10, -46, -84, -98, 59, -4, 67]], "n": 5, "k": 52, "stored": [], "fences": false, "into": [], "donated": [], "dtype": "int32"}, {"name": "f0", "ins": [[-87, -73, 28, 1, 38, -29, -65, -97]], "n": 1, "k": 30, "stored": [], "fences": false, "into": [], "donated": [], "dtype": "int32"}, {"name": "f0", "ins": [[-27, 65, 4, -40, -40, -62, -97, 14]], "n": 16, "k": 46, "stored": [], "fences": false, "into": [], "donated": [], "dtype": "int32"}, {"name": "f0", "ins": [[-40, -5, -96, 91, 21, -17, 76, 55]], "n": 1, "k": 6, "stored": [], "fences": false, "into": [], "donated": [], "dtype": "int32"}]
// want: [[[9, 9, 9, 9, 9, 9, 9, 9, 9, 9, 9, 9, 9, 9, 9, 9, 9, 9, 9, 9, 9, 9, 9, 9, 9, 9, 9, 9, 9, 9, 9, 9], [33, 27, 26, -39, 2, -65, -25, -58]], [[9, 9, 9, 9, 9, 9, 9, 9, 9, 9, 9, 9, 9, 9, 9, 9, 9, 9, 9, 9, 9, 9, 9, 9, 9, 9, 9, 9, 9, 9, 9, 9], [-71, 10, -46, -84, -98, 59, -4, 67]], [[0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0], [-87, -73, 28, 1, 38, -29, -65, -97]], [[0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0], [-27, 65, 4, -40, -40, -62, -97, 14]], [[0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0], [-40, -5, -96, 91, 21, -17, 76, 55]]]
