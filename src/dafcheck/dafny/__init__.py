"""The Dafny language: projects, syntax trees, declarations, writing text, and verifying it."""
