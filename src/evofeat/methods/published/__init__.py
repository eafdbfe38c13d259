"""The steps behind the six published methods. Their estimators are in the parent package."""
