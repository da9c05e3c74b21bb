"""IREE's ops on whole tensors that a linalg loop nest cannot express."""
