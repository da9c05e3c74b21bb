"""The patterns of `iree-hal-conversion`."""
