"""Earlier audits of a model, kept in one SQLite file."""
