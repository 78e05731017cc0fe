"""The report templates, as a package so that every kind of install finds them."""
