"""What a run says of each site."""

from collections.abc import ItemsView, Iterator, KeysView, Mapping, ValuesView
from typing import Any

from msgspec import Struct
from msgspec.structs import asdict

from classifier.state import State


class Row(Struct, frozen=True, kw_only=True, gc=False):
    """One listed site, whatever happened to it. docs/rows.md describes each field. It also reads as a mapping."""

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

    def to_dict(self) -> dict[str, Any]:
        """The fields as plain values."""
        return asdict(self) | {"state": self.state.value}

    def __getitem__(self, name: str) -> Any:
        if name not in self:
            raise KeyError(name)
        return self.state.value if name == "state" else getattr(self, name)

    def __contains__(self, name: object) -> bool:
        return name in self.__struct_fields__

    def __iter__(self) -> Iterator[str]:
        return iter(self.__struct_fields__)

    def __len__(self) -> int:
        return len(self.__struct_fields__)

    def get(self, name: str, default: Any = None) -> Any:
        return self[name] if name in self else default  # noqa: SIM401 - this is `get`

    def keys(self) -> KeysView[str]:
        return dict.fromkeys(self).keys()

    def values(self) -> ValuesView[Any]:
        return self.to_dict().values()

    def items(self) -> ItemsView[str, Any]:
        return self.to_dict().items()


Mapping.register(Row)  # a Struct cannot inherit from it, and pandas names columns only after a mapping's keys


class TextRow(Row, frozen=True, kw_only=True, gc=False):
    text: str | None


class CorpusRow(Row, frozen=True, kw_only=True, gc=False):
    """A harvested site, with what a corpus needs beside its row."""

    usable: bool  # whether it is in the corpus, and so trained on
    left_out: str | None  # why not: a state, "duplicate", "offsite_redirect", "unlabelled", "dropped" or "over_quota"
    split: str  # "train", "dev" or "test", by registered domain
    listed_title: str | None
    listed_description: str | None
    text: str | None
    description: str | None  # the page's own
    main_text: str | None  # with --main-text


class CreditedRow(CorpusRow, frozen=True, kw_only=True, gc=False):
    """A harvested site as it is exported."""

    original_labels: list[str]  # tells a reader which of `given_label` and `given_labels` was edited
    attribution: str | None  # on every row, so that no pipe or filter parts the corpus from it


class Exchange(Struct, frozen=True, array_like=True, gc=False):
    """A response as it arrived, kept on request. The body is de-chunked but still in its content encoding."""

    url: str
    ip: str
    time: float
    status_line: str  # such as "HTTP/1.1 200 OK"
    headers: list[tuple[bytes, bytes]]
    body: bytes
    truncated: bool
