"""The whole story, offline, on a small web of its own."""
