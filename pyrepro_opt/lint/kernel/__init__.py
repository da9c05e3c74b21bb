"""The findings on HIVM kernels, in words. The facts come from `analysis.kernel`."""
