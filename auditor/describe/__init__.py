"""The model, the data and the evidence, described for a reader and stored in the Record."""
