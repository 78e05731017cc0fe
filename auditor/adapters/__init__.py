"""Models that were fitted elsewhere: fitted objects, sheets of coefficients and predictions."""
