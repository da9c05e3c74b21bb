"""The rules for HIVM kernels. Their facts come from `analysis.kernel`."""
