"""From results to a table, JSON or a page."""
