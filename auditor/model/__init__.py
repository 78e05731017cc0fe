"""Formulas, designs, families and estimators. Only this package imports formulaic."""
