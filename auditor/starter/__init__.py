"""A first config for a data file, as `auditor init` writes it."""
