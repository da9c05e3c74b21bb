"""The steps: short pipelines of passes."""
