"""The shipped policies, as a package so that an installed auditor finds them by name."""
