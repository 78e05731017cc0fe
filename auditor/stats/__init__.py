"""Small statistics in numpy, for which the usual libraries would cost a second to import."""
