"""Asking Dafny further questions about a program that it has already read."""
