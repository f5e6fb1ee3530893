"""Settings, and the folders outside the vault."""
