"""Turn a session log into its date, its topic and items that make sense alone."""
