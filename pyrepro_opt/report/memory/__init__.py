"""The sections of `--report=memory`."""
