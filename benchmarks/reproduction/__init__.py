"""Regenerates the published tables of the six methods, with Weka's classifiers."""
