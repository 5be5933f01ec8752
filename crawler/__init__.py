"""Crawl sites and classify them as they arrive."""
