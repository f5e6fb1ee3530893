"""The long-running process and its service files."""
