"""Evidence about a contract that needs no English. A probe is one file with one `probe` function."""
