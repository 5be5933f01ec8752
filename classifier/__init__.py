"""Bytes in, verdict out. No network, no event loop, and no import of `crawler`."""
