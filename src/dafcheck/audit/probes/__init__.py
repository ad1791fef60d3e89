"""Evidence about a contract that needs no English. A probe is a file that defines `PROBE`."""
