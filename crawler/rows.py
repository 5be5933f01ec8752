"""What a run says of each site."""

from msgspec import Struct

from classifier.state import State


class Row(Struct, frozen=True, kw_only=True, gc=False):
    """One listed site, whatever happened to it. docs/rows.md describes each field."""

    site: str
    input: str
    rank: int | None
    url: str | None
    redirects: list[str]
    offsite_redirect: bool
    ip: str | None
    tls_valid: bool | None
    language: str | None
    state: State
    reason: str | None
    http_status: int | None
    title: str | None
    fetched_at: str
    label: str | None
    labels: list[str]
    self_label: str | None
    confidence: float | None
    scores: dict[str, float]
    evidence: list[str]
    model: str
    found_on: str | None
    category: str | None
    given_label: str | None
    given_labels: list[str]
    suspect: str | None


class CorpusRow(Row, frozen=True, kw_only=True, gc=False):
    """A harvested site, with what a corpus needs beside its row."""

    usable: bool  # whether it is in the corpus, and so trained on
    left_out: str | None  # why not: a state, "duplicate", "offsite_redirect", "unlabelled" or "over_quota"
    split: str  # "train", "dev" or "test", by registered domain
    listed_title: str | None
    listed_description: str | None
    text: str | None


class Exchange(Struct, frozen=True, array_like=True, gc=False):
    """A response as it arrived, kept on request. The body is de-chunked but still in its content encoding."""

    url: str
    ip: str
    time: float
    status_line: str  # such as "HTTP/1.1 200 OK"
    headers: list[tuple[bytes, bytes]]
    body: bytes
    truncated: bool
