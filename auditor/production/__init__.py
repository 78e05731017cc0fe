"""Released models: freezing them, auditing them on new rows, and predicting with them."""
