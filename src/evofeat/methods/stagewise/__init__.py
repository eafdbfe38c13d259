"""Stage-wise construction: keep a logistic model, and evolve what it still gets wrong."""
