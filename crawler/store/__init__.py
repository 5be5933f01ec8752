"""A run on disk, and every line of SQL on it. Callers say what they want; `schema/` is the format."""
