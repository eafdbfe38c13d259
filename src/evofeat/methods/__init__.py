"""The estimators, one to a file, and the searches behind them."""
