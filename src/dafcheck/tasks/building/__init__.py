"""From a folder of verified programs to the six tasks' rows."""
