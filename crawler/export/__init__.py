"""Rows and raw responses in the formats of other tools."""
