"""A run on disk: one SQLite file in a folder."""
