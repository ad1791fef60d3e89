"""The processes in which Dafny runs: a pool on this machine, or a Dask cluster."""
