"""Asking a model: one small interface, and one file for each way to reach one."""
