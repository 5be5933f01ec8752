"""A visit to one site, from its name to its verdict. `site.py` tells the story."""
