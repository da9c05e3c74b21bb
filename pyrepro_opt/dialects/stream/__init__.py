"""IREE's Stream dialect: work on devices, from tensors through async ops to commands."""
