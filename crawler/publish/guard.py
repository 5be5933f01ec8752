"""When a new list must not replace the one in use."""

SIZEABLE = 10
LEAP = 50


def against_loss(before: int, after: int, removed: int, blind: bool) -> str | None:
    """What is wrong with what a change takes off, if anything.

    `blind` says that it drops entries that nobody allowed, although the runs have no verdict on any site.
    """
    if blind:
        return f"no site could be judged, and {removed:,} of its {before:,} entries would be lost"
    if before < SIZEABLE:
        return None
    if removed > before / 2:
        return f"it would lose {removed:,} of its {before:,} entries, " + ("and be empty" if not after else "over half")
    return None


def against_growth(before: int, after: int, overlooked: int = 0) -> str | None:
    counted = after - overlooked
    if before >= SIZEABLE and counted > 2 * before and counted - before >= LEAP:
        return f"it would grow from {before:,} entries to {after:,}, more than double"
    return None
