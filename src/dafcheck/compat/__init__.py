"""Other tools' command lines, served by dafcheck."""
