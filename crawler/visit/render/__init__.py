"""Run a thin page's scripts in Chromium. The browser has no network: `assets.py` fetches whatever it asks for."""
