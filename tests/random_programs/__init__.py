"""Random Flow programs, with calls to make and what those must give.

Each op is written together with its meaning in plain numpy, so the expected values owe nothing to
the product.

    blocks.py        what ops are added to, and how their operands are picked
    tensor_ops.py    one function for each op on tensors
    dispatches.py    dispatches and their executables
    control_flow.py  branches, loops and calls
    functions.py     initializers, private functions, and public ones with their buffers
    module.py        globals, the order of the text, and the switches for all of these
    program.py       a module and its calls
    networks/        another kind of program: chains of layers on larger tensors
"""

from random_programs.module import FEATURES
from random_programs.program import Program

__all__ = ["FEATURES", "Program"]
