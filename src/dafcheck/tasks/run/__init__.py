"""Sampling a model on rows, and scoring its replies as they arrive."""
