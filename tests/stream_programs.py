"""Pieces of Stream programs whose resources hold four i32."""


def executable(name, accesses):
    """Computes 3a + b from the first two bindings, into the last that is not read-only."""
    types = [f"!iree_tensor_ext.dispatch.tensor<{each}:tensor<4xi32>>" for each in accesses]
    box, out = "offsets = [0], sizes = [4], strides = [1]", len(types) - 1
    spans = [
        f"%t{i} = stream.binding.subspan %b{i}[%c0] : !stream.binding -> {type}"
        for i, type in enumerate(types)
    ]
    load = "iree_tensor_ext.dispatch.tensor.load"
    return f"""
stream.executable private @{name} {{
  stream.executable.export public @run workgroups() -> (index, index, index) {{
    %x, %y, %z = iree_tensor_ext.dispatch.workgroup_count_from_slice()
    stream.return %x, %y, %z : index, index, index
  }}
  builtin.module {{
    func.func @run({", ".join(f"%b{i}: !stream.binding" for i in range(len(types)))}) {{
      %c0 = arith.constant 0 : index
      {" ".join(spans)}
      %a = {load} %t0, {box} : {types[0]} -> tensor<4xi32>
      %b = {load} %t1, {box} : {types[1]} -> tensor<4xi32>
      %twice = arith.addi %a, %a : tensor<4xi32>
      %thrice = arith.addi %twice, %a : tensor<4xi32>
      %sum = arith.addi %thrice, %b : tensor<4xi32>
      iree_tensor_ext.dispatch.tensor.store %sum, %t{out}, {box} : tensor<4xi32> -> {types[out]}
      return
    }}
  }}
}}"""
