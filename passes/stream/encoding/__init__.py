"""What the encoding passes share: how a tensor lies in bytes."""
