"""The files: layout, reading, the one writer, receipts, journal and lock."""
