"""Arguments, text and JSON output, exit codes."""
