"""Random networks, which tempt the passes that change dispatches to be wrong.

Their tensors have several axes, and what passes between layers is most of their memory. So results
are written in place, stores are forwarded, and chains are cut into slices. All elements are
integers that wrap, so the expected values are exact.

    tensors.py   shapes, and the block that ops and their meanings are added to
    bodies.py    a dispatch, put together from loads, loop nests and stores
    layers.py    one function for each layer that computes
    wiring.py    and for each that pads, joins or reshapes tensors, or hands them on
    network.py   a module and its calls
"""

from random_programs.networks.network import Network

__all__ = ["Network"]
