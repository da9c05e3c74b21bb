"""The passes of IREE's Util dialect that Stream programs need."""
