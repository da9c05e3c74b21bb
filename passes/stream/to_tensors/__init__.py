"""The parts of `iree-stream-conversion`: one pattern for each op that handles tensors."""
