from __future__ import annotations

from collections.abc import Iterator

from pyrepro_opt.ir.attributes import Attribute, abridged
from pyrepro_opt.ir.diagnostics import one_line
from pyrepro_opt.ir.graph import Block, Value
from pyrepro_opt.ir.op import Op
from pyrepro_opt.pipeline import Pass, option, show

_LONGEST_LINE = 1000
"""Graphviz refuses a string that runs on for 16 KiB."""


class ViewOpGraph(Pass, name="view-op-graph"):
    """Prints the op graph as Graphviz text, to standard error. The IR stays as it is."""

    has_vendor_options = True

    max_label_len: int = option(20, "The most characters of a type or an attribute.")
    print_attrs: bool = option(True, "Whether to list each op's attributes.")
    print_result_types: bool = option(True, "Whether to list each op's result types.")
    print_data_flow_edges: bool = option(True, "Whether to link values to their users.")
    print_control_flow_edges: bool = option(False, "Whether to link each op to the next.")

    def run(self, op: Op) -> None:
        nodes: dict[Op | Value, str] = {}
        lines = ["digraph G {", *self._node(op, nodes, "  ")]
        for user in op.walk():
            for value in user.operands if self.print_data_flow_edges else ():
                if source := nodes.get(value.op or value):
                    lines.append(f"  {source} -> {nodes[user]};")
            if self.print_control_flow_edges and user is not op and user.next:
                lines.append(f"  {nodes[user]} -> {nodes[user.next]} [style = dashed];")
        show("\n".join([*lines, "}\n"]))

    def _node(self, op: Op, nodes: dict[Op | Value, str], indent: str) -> Iterator[str]:
        name = nodes[op] = f"v{len(nodes)}"
        node = f"{name} [shape = box, label = {_quoted(self._label(op))}];"
        if not op.regions:
            yield indent + node
            return
        yield f"{indent}subgraph cluster_{name} {{"
        yield f"{indent}  {node}"
        for index, block in enumerate(block for region in op.regions for block in region.blocks):
            yield f"{indent}  subgraph cluster_{name}_{index} {{"
            yield from self._block(block, nodes, f"{indent}    ")
            yield f"{indent}  }}"
        yield f"{indent}}}"

    def _block(self, block: Block, nodes: dict[Op | Value, str], indent: str) -> Iterator[str]:
        for argument in block.arguments:
            nodes[argument] = f"v{len(nodes)}"
            label = _quoted([f"arg{argument.index}: {self._short(argument.type)}"])
            yield f"{indent}{nodes[argument]} [label = {label}];"
        for op in block.ops:
            yield from self._node(op, nodes, indent)

    def _label(self, op: Op) -> list[str]:
        types = [self._short(result.type) for result in op.results if self.print_result_types]
        entries = sorted({**op.properties, **op.attributes}.items()) if self.print_attrs else []
        head = f"{op.name} : {', '.join(types)}" if types else op.name
        return [head, *(f"{key} = {self._short(value)}" for key, value in entries)]

    def _short(self, item: Attribute) -> str:
        text = abridged(item, self.max_label_len + 1)
        return text if len(text) <= self.max_label_len else f"{text[: self.max_label_len]}..."


def _quoted(lines: list[str]) -> str:
    escapes = str.maketrans({"\\": "\\\\", '"': '\\"', "&": "&amp;"})
    return (
        '"'
        + "\\n".join([one_line(line[:_LONGEST_LINE]).translate(escapes) for line in lines])
        + '"'
    )
