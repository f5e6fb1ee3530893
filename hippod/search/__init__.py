"""The SQLite cache, its tokens and the ranking."""
