"""Model-written text for test pages."""

BOATS = (
    "Our club has rowed on this river since the old mill closed. Beginners start in wide, steady boats and move to "
    "racing shells once they can turn and stop. Crews train on three evenings a week, and coaches follow in a launch. "
    "The boathouse holds forty hulls, a small gym and a kitchen where somebody always makes soup. Every autumn we race "
    "the neighbouring towns over a winding course of four miles. Children from twelve upward are welcome, provided "
    "that they can swim two lengths of the pool in their clothes."
)


def html(body=BOATS, title="Rowing club", head=""):
    return f"<!doctype html><html><head>{head}<title>{title}</title></head><body>{body}</body></html>"
