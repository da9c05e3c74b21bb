"""The rules for Stream and HAL. Their facts come from `analysis.timeline`."""
