"""Index arithmetic and loops over affine maps."""
