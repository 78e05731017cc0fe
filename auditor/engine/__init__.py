"""Mergeable summaries, and the only loop over blocks."""
