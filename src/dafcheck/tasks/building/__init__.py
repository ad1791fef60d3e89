"""From a folder of verified programs to the tasks' rows."""
