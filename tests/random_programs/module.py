"""A random module: what it may contain, its globals, and the order of its text."""

import itertools
import re

import numpy as np

from random_programs import control_flow, dispatches, functions, tensor_ops
from random_programs.blocks import DYNAMIC, State, Tensor

OPS = {
    "ties": {dispatches.tied_dispatch: 5},
    "two-results": {dispatches.dispatch_of_two_results: 2},
    "constants": {tensor_ops.splat: 1, tensor_ops.literal: 2},
    "slices": {tensor_ops.take_slice: 4},
    "clones": {tensor_ops.clone: 2},
    "reshapes": {tensor_ops.reshape: 2},
    "updates": {tensor_ops.update: 4, dispatches.dispatch_into_updates: 2},
    "elements": {tensor_ops.load: 2, tensor_ops.store: 2},
    "barriers": {tensor_ops.barrier: 1},
    "select": {tensor_ops.select: 2},
    "globals": {tensor_ops.load_global: 4, tensor_ops.store_global: 4},
    "calls": {control_flow.call: 4},
    "scf": {control_flow.scf_if: 2, control_flow.scf_for: 2, control_flow.scf_while: 1},
    "cf": {control_flow.cf_branch: 1, control_flow.cf_loop: 1},
    "devices": {tensor_ops.transfer: 3},
}
"""The ops that each feature adds to plain dispatches, and how often each is chosen."""
FEATURES = (
    *OPS,
    "gathers",  # Dispatches read by `tensor.extract`, in reverse.
    "reversing-maps",  # Or by an indexing map.
    "dynamic-sizes",
    "initializers",  # Globals have these as well as inline values.
    "late-declarations",  # A global with an inline value may stand below initializers that use it.
    "mutation",  # Results are stored in the buffers of inputs.
    "output-storage",  # Or in buffers that the caller passes for them.
    "unused-stores",  # What is stored need be neither returned nor covered by a fence.
    "second-imports",  # A buffer view is imported twice.
    "fences",
    "shared-buffers",  # A call may get the buffers of an earlier one.
)
MOST_DEPTH = 2
VMVX = (
    '#hal.executable.target<"vmvx", "vmvx-bytecode-fb",'
    ' {iree.encoding.resolver = #iree_cpu.vmvx_encoding_resolver<>, ukernels = "none"}>'
)
TARGET = f'#hal.device.target<"local", [{VMVX}]> : !hal.device'


class Module:
    def __init__(self, random, parts, allowed):
        self.random, self.parts, self.numbers = random, parts, itertools.count()
        # With half of the features off, the others meet each other far more often.
        self.features = {each for each in FEATURES if random.random() < 0.5 and each in allowed}
        self.element = random.choice(["i32"] * 5 + ["i8", "i16", "i64"])
        self.dtype = np.dtype(self.element.replace("i", "int"))
        self.static_sizes = random.choice([[8], [8], [4, 8], [4, 8, 32], [16, 64]])
        self.sizes = self.static_sizes + ([DYNAMIC] if "dynamic-sizes" in self.features else [])
        self.executables, self.globals, self.mutable_globals, self.callees = {}, [], [], []
        self.declarations, self.inline_values, self.initializers = {}, {}, []
        self.fillers = set()

        additions = [self.add_global] * random.randint(1, 3) if "globals" in self.features else []
        additions += [self.add_callee] * random.randint(1, 2) if "calls" in self.features else []
        for add in random.sample(additions, len(additions)):
            add()
        lengths = random.choice([[2], [3], [5], [8], [2, 3]])
        self.entries = [
            functions.random_entry(self, self.name("@main"), length) for length in lengths
        ]
        is_late = "late-declarations" in self.features
        self.places = {name: random.randint(0, 3) * is_late for name in self.inline_values}

    def name(self, prefix="%v"):
        return f"{prefix}{next(self.numbers)}"

    def tensor(self, size, prefix="%v"):
        return Tensor(self.name(prefix), size, self.element)

    def affinity(self):
        device = self.random.choice("ab") if "devices" in self.features else "a"
        return f"#hal.device.affinity<@{device}>"

    def array(self, size):
        numbers = np.random.default_rng(self.random.getrandbits(32))
        return numbers.integers(-99, 99, size).astype(self.dtype)

    def dense(self, like):
        """An attribute of a tensor's type, and its array. Passes treat a uniform one specially."""
        array = self.array(like.size)
        if self.random.random() < 0.3:
            return f"dense<{array[0]}> : {like.type}", np.full_like(array, array[0])
        return f"dense<{array.tolist()}> : {like.type}", array

    def choose_op(self, block):
        is_possible = {
            "scf": block.depth < MOST_DEPTH,
            "cf": block.depth < MOST_DEPTH and not block.is_in_scf,
            "calls": self.callees,
            "globals": self.globals,
        }
        weights = {dispatches.dispatch: 5}
        for feature, ops in OPS.items():
            if feature in self.features and is_possible.get(feature, True):
                weights |= ops
        if not self.mutable_globals:
            weights.pop(tensor_ops.store_global, None)
        return self.random.choices(list(weights), list(weights.values()))[0]

    def add_callee(self):
        self.callees.append(functions.Callee(self, self.name("@callee")))

    def add_global(self):
        """Only what is made from here on uses it, so no initializer reads it before it is set."""
        variable = self.tensor(self.random.choice(self.static_sizes), "@global")
        is_mutable = self.random.random() < 0.7
        declaration = f"util.global private {'mutable ' if is_mutable else ''}{variable}"
        if "initializers" in self.features and self.random.random() < 0.5:
            self.initializers.append(functions.Initializer(self, variable))
            self.declarations[variable.name] = f"{declaration} : {variable.type}"
        else:
            text, self.inline_values[variable.name] = self.dense(variable)
            self.declarations[variable.name] = f"{declaration} = {text}"
        self.globals.append(variable)
        if is_mutable:
            self.mutable_globals.append(variable)

    def initial_state(self, initializers):
        """Inline values come first, wherever they stand, and then the initializers in order."""
        state = State(self.inline_values)
        for initializer in initializers:
            initializer.run(state)
        return state

    def reached_from(self, entries):
        """The lines of each function, initializer and executable that `entries` need, by name."""
        known = {each.name: each for each in [*self.initializers, *self.callees, *entries]}
        known |= {f"@{name}": each for name, each in self.executables.items()}
        reached, pending = {}, [entry.name for entry in entries]
        while pending:
            if (name := pending.pop()) not in reached:
                reached[name] = known[name].text() if name in known else []
                pending += re.findall(r"@\w+", " ".join(reached[name]))
        return reached

    def link(self, entries):
        """The text of all that `entries` need, and the state once it is loaded."""
        reached = self.reached_from(entries)
        initializers = [each for each in self.initializers if each.name in reached]
        pieces = [[self.declarations[each.name], *reached.pop(each.name)] for each in initializers]
        for name, place in self.places.items():
            if name in reached:
                pieces.insert(place, [self.declarations[name]])
        lines = [
            "module attributes {stream.affinity.default = #hal.device.affinity<@a>} {",
            f"util.global private @a = {TARGET}",
            *([f"util.global private @b = {TARGET}"] if "@b" in reached else []),
            *itertools.chain(*pieces, *reversed(reached.values())),
            "}",
        ]
        return indented(lines), self.initial_state(initializers)


def indented(lines):
    text, depth = "", 0
    for line in lines:
        depth -= line.startswith("}")
        text += f"{'  ' * (depth - line.startswith('^'))}{line}\n"
        depth += line.endswith("{")
    return text
