"""When a new list must not replace the one in use."""

SIZEABLE = 10
LEAP = 50


def objection(before: int, after: int, removed: int, blind: bool) -> str | None:
    """What is suspect about a change, if anything.

    `blind` says that it drops entries that nobody allowed, although the runs have no verdict on any site.
    """
    if blind:
        return f"no site could be judged, and {removed:,} of its {before:,} entries would be lost"
    if before < SIZEABLE:
        return None
    if removed > before / 2:
        return f"it would lose {removed:,} of its {before:,} entries, " + ("and be empty" if not after else "over half")
    if after > 2 * before and after - before >= LEAP:
        return f"it would grow from {before:,} entries to {after:,}, more than double"
    return None
