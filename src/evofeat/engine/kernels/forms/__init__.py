"""Fits the numbers in a form. The search of programs needs none of it."""
