"""Comparing the text before an edit with the text after it. This needs only the parser."""
