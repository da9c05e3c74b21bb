"""Declarations of ops, types and attributes, one module or package a dialect."""
