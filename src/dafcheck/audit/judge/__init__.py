"""Asking a model whether a contract says what a requirement says."""
