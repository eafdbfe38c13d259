"""FormulaSelector beside other ways of choosing columns."""
