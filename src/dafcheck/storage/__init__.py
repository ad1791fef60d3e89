"""Reading users' files, writing ours, and the stores that keep values by key."""
