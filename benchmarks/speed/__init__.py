"""Speed, each figure a ratio from one run. Run nothing else on the machine meanwhile."""
