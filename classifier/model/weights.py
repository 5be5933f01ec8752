"""A trained model: a vocabulary of hashed features, and the numbers that its method scores with."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from hashlib import sha256
from math import prod
from os import PathLike
from pathlib import Path
from typing import Any
from weakref import WeakValueDictionary

import numpy as np
import zstandard
from msgspec import structs

from classifier.files.output import replacing
from classifier.kernels.layout import GROUPS, URL_PART
from classifier.model import extension
from classifier.model import file as modelfile
from classifier.model.card import Card
from classifier.model.dictionary import Dictionary, is_sound
from classifier.model.tokens import Array, Reading, index

PAPERS = ("monson", "joachims")
DICTIONARY = "dictionary"  # the method of the built-in model, and of those that extend it
_RENAMED = {"rarity": "idf"}  # since format 1
_loaded: WeakValueDictionary[bytes, "Model"] = WeakValueDictionary()  # by checksum, so that a process has one copy


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """Immutable, and safe to share between threads. docs/models.md describes the arrays."""

    card: Card
    method: str
    reading: Reading
    arrays: dict[str, Array]
    about: dict[str, Any]  # how it was trained and on what

    def __repr__(self) -> str:
        return f"<Model {self.card.id}: {', '.join(self.labels)}>"

    @property
    def labels(self) -> tuple[str, ...]:
        return self.card.labels

    @cached_property
    def slots(self) -> Array:
        return index(self.arrays["keys"], self.arrays["rows"])

    @cached_property
    def dictionary(self) -> Dictionary:
        return Dictionary(*(self.arrays[name] for name in ("characters", "entries", "buckets", "affixes")))

    @cached_property
    def language_codes(self) -> list[str]:
        """Of the languages that a dictionary tells apart, by number. The card has those that it also judges."""
        return [code.decode("ascii", "replace") for code in self.arrays["languages"].tolist()]

    @cached_property
    def weights(self) -> Array:
        return np.ascontiguousarray(self.arrays["weights"], np.float32)

    @classmethod
    def new(cls, method: str, reading: Reading, labels: Sequence[str], arrays: dict[str, Array]) -> "Model":
        card = Card(method, tuple(labels), (), multi_label=method == "monson")
        return cls(card, method, reading, arrays, {}).with_thresholds([0.5] * len(labels))

    def with_thresholds(self, thresholds: Sequence[float], prefix: str = "") -> "Model":
        """Whatever changes a verdict changes the model's id, by which a run tells verdicts apart."""
        bars = tuple(map(float, thresholds))
        digest = sha256(repr(([label.encode() for label in self.labels], bars, *self.card.languages)).encode())
        for name, array in self.arrays.items():
            if name != "sites":
                digest.update(np.ascontiguousarray(array).data)
        name = f"{prefix or self.method}-{digest.hexdigest()[:12]}"
        return replace(self, card=structs.replace(self.card, id=name, thresholds=bars))

    @staticmethod
    @cache
    def builtin() -> "Model":
        return Model.load("builtin")

    @classmethod
    def load(cls, path: str | PathLike[str]) -> "Model":
        return cls.from_bytes(modelfile.read_bytes(path), str(path))

    @classmethod
    def from_bytes(cls, data: bytes, name: str = "file") -> "Model":
        header, body = modelfile.unpack(data, name)
        if known := _loaded.get(checksum := modelfile.checksum(data)):
            return known
        try:
            model = cls(header.card, header.method, Reading(header.reading), _arrays(header, body), header.about)
            sound = model._is_sound()
        except (ValueError, TypeError, KeyError, MemoryError, zstandard.ZstdError) as error:
            raise modelfile.damaged(name) from error
        if not sound:
            raise modelfile.damaged(name)
        _loaded[checksum] = model
        return model

    def to_bytes(self, level: int = 1) -> bytes:
        shapes = {name: (array.dtype.str, array.shape) for name, array in self.arrays.items()}
        body = zstandard.compress(b"".join(array.tobytes() for array in self.arrays.values()), level)
        return modelfile.pack(modelfile.Header(self.card, self.method, self.reading, self.about, shapes), body)

    def save(self, path: str | PathLike[str]) -> None:
        with replacing(Path(path)) as stream:
            stream.write(self.to_bytes())

    def __reduce__(self) -> tuple[Any, ...]:
        return Model.from_bytes, (self.to_bytes(),)

    def _is_sound(self) -> bool:
        """The kernels check no bounds, so every size and index in a file is checked here."""
        arrays, labels = self.arrays, len(self.labels)
        if not all(np.isfinite(array).all() for array in arrays.values() if array.dtype.kind == "f"):
            return False
        if self.method == DICTIONARY:
            return is_sound(arrays, self.card) and extension.is_sound(arrays, labels)
        rows, size = arrays["rows"], len(arrays["groups"])
        expected = {"keys": ("u8", len(rows)), "rows": ("i4", len(rows)), "groups": ("u1", size)}
        tables = {"counts": ("i8", size, labels + 1)}
        if self.method in PAPERS:
            expected |= {"pages": ("i8", labels)}
        else:
            groups = GROUPS if self.reading is Reading.FORMS else URL_PART + 1
            width = max(labels, int(arrays["gates"].max()) + 1)
            expected |= {"idf": ("f4", size), "familiarity": ("f4", size), "bias": ("f8", width)}
            expected |= {"gates": ("u1", labels), "shape": ("f8", groups + 1), "language": ("f8", 2)}
            tables = {"weights": ("f2", size, width)}
            if "affinities" in arrays:
                tables["affinities"] = ("f4", labels, len(arrays["topics"]))
                expected["topics"] = ("S64", len(arrays["topics"]))
        return bool(
            all(
                (arrays[name].dtype, *arrays[name].shape) == form for name, form in (*expected.items(), *tables.items())
            )
            and ((rows >= 0) & (rows < size)).all()
            and (arrays["groups"] < GROUPS).all()
        )


def _arrays(header: modelfile.Header, body: memoryview) -> dict[str, Array]:
    data, start, arrays = zstandard.decompress(body), 0, {}
    for name, (dtype, shape) in header.arrays.items():
        array = np.frombuffer(data, dtype, prod(shape), start).reshape(shape)
        arrays[_RENAMED.get(name, name)] = np.require(array, requirements="A")
        start += array.nbytes
    return arrays
