"""The records that the `markup` kernels share with their caller, who reads them through ctypes."""

from ctypes import Structure, c_int32, c_int64, c_uint32

MAX_OPEN = 128  # elements that are followed at once
MAX_BLOCKS = 1024
MAX_NAMES = 8  # of an element's id and classes
MAX_VALUE = 1 << 16  # bytes read of an attribute's value
MAX_LINK_BYTES = 1 << 16  # and half as much again for links to other sites, which often come last
LOOK_BACK = 32  # bytes of earlier text that the cut needs to see
NAME_FILTER = 1 << 13

# What the cut is in the middle of.
TEXT, RAW, COMMENT, DECLARATION, CDATA = range(5)
# Why it returned.
NEEDS_MORE, AT_CHECKPOINT, AT_LIMIT = range(3)

# An element's flags. It passes the first group on to its children.
IN_FOREIGN, IN_SVG, IN_UNSEEN, IN_LINK, IN_OFFSITE_LINK = (1 << n for n in range(5))
INHERITED = (1 << 5) - 1
LEAF = 1 << 5  # is itself a link to another site, or a frame
HIDDEN, IN_HIDDEN, COLLAPSIBLE, FAMILIAR = (1 << n for n in range(6, 10))


def _fields(kind: type, names: str) -> list[tuple[str, type]]:
    return [(name, kind) for name in names.split()]


class Element(Structure):
    """An open element or, once it has ended, a block: an element that holds a frame or a link to another site.

    The counts are the page's totals before it while it is open, and its own in a block.
    """

    _fields_ = (
        *_fields(c_int64, "key role"),
        *_fields(c_int32, "flags attributes"),  # where its attributes start in this piece, or -1 once they are read
        *_fields(c_int32, "text_start text_end links_start links_end"),
        *_fields(c_int32, "first offsite onsite offsite_bytes"),  # `first` is the number of its first leaf
        ("host", c_int64),  # that it links to, if that is another site
        ("names", c_uint32 * MAX_NAMES),
    )


class Cursor(Structure):
    """All that the cut remembers from one piece of a page to the next. In memory, the open elements follow it."""

    _fields_ = (
        # Set by the caller.
        *_fields(c_int64, "checkpoint max_text max_tag max_copied is_xml wants_links"),
        *_fields(c_int64, "site_key site_length canonical_key canonical_length"),
        # The size of each output before this call, and what the call added. The text begins with LOOK_BACK old bytes.
        *_fields(c_int64, "text_before links_before copied_before blocks_before"),
        *_fields(c_int64, "text links copied blocks open_blocks"),
        *_fields(c_int64, "unread_start unread_end"),  # the part of the piece that must come again, with more after it
        *_fields(c_int64, "started mode depth raw_key raw_length raw_role script_escape copy_room"),
        *_fields(c_int64, "heading block_end link_end link_room tag_bytes offsite onsite offsite_bytes"),
    )
