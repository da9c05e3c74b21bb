"""An mlir-opt for asynchronous accelerator IR."""
