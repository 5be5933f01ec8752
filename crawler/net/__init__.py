"""One worker's way to the web: names, the address guard, pacing and HTTP."""
