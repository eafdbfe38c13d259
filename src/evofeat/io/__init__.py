"""Data files in; model files and exported source out."""
