"""Whether a site is listed, and why. `rules.py` decides; nothing outside this package restates it."""
