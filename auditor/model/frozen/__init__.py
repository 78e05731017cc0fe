"""A model as it was released: its file, its intervals, and the region that it knows."""
