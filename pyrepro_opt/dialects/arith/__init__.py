"""Constants, and arithmetic on integers and floats."""
