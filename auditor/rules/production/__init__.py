"""Rules for a model that was not fitted to the rows that it is audited on."""
