"""The recommended models on real tables and planted ones, beside their peers."""
