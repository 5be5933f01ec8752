"""Reading the report in a browser."""

from playwright.sync_api import expect

DESKTOP, PHONE = {"width": 1280, "height": 900}, {"width": 360, "height": 740}


def shows(page, *sites):
    expect(page.locator("#rows .open")).to_have_text(list(sites))


def standings(page):
    """The Standing column, by site."""
    rows = page.locator("#rows tr").all()
    return {row.locator(".open").inner_text(): row.locator(".standing .pill").all_inner_texts() for row in rows}


def fits(page):
    return page.locator("html").evaluate("root => root.scrollWidth <= root.clientWidth")
