"""Consolidation: from a saved log to entries."""
