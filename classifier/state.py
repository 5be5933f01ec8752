"""Why a site or a file has, or lacks, a verdict."""

from enum import StrEnum

UNREADABLE = "the model cannot read this page's language"
FULL_PAGE = 120  # words: more than a notice says


class State(StrEnum):
    SCORED = "scored"
    THIN = "thin"
    UNSUPPORTED_LANGUAGE = "unsupported_language"
    PARKED = "parked"
    CHALLENGE = "challenge"
    GATED = "gated"
    UNAVAILABLE = "unavailable"
    NOT_HTML = "not_html"
    TOO_COMPLEX = "too_complex"
    ROBOTS_DENIED = "robots_denied"
    HTTP_ERROR = "http_error"
    UNREACHABLE = "unreachable"
    NXDOMAIN = "nxdomain"
    REFUSED_ADDRESS = "refused_address"
    FILTERED = "filtered"
    EXCLUDED = "excluded"
    INVALID = "invalid"
