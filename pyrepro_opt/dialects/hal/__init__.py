"""IREE's hardware abstraction layer: devices, buffers, command buffers, queues and executables."""
