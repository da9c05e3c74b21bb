"""What each op computes, one module a dialect."""
