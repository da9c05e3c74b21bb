"""What the Stream passes and reports need to know of a whole program."""
