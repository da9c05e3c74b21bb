"""The commands. No other layer exits or picks a stream to print on."""
