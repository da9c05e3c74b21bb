"""Symbolic integers, the one that each SSA value holds, and the one prover."""
