"""Labels from files of words."""

import re
from collections.abc import Iterable, Mapping
from os import PathLike
from pathlib import Path

import numpy as np

from classifier.document import Zone, plain_label
from classifier.errors import UserError
from classifier.files import lines
from classifier.kernels import entries as e
from classifier.model.dictionary import TermCounter, field, keys_of, packed
from classifier.model.tokens import Array
from classifier.model.weights import Model

File = str | PathLike[str]
Words = File | Iterable[File] | Mapping[str, Iterable[str]]

SHIPPED = Path(__file__).parents[2] / "seeds/words"
MOST_TERMS = e.ROWS - 1
_USUAL_TERMS = 40  # each term of a shorter list counts for more
_COMMENT = re.compile(r"(^|\s)#.*")
_SEPARATORS = re.compile("[,;\t，、]")


def word_lists(words: Words) -> dict[str, list[str]]:
    """Each label's terms. A file's label is its name, and a bare name may be that of a shipped file."""
    lists: dict[str, list[str]] = {}
    if isinstance(words, Mapping):
        sources = [(label, [terms] if isinstance(terms, str) else terms) for label, terms in words.items()]
    else:
        paths = map(path_of, [words] if isinstance(words, str | PathLike) else words)
        sources = [(path.name.lstrip(".").partition(".")[0], (text for _, text in lines(path))) for path in paths]
    for name, texts in sources:
        found = (part.strip(' "\xa0') for text in texts for part in _SEPARATORS.split(_COMMENT.sub("", text)))
        terms = [term for term in found if any(map(str.isalnum, term))]
        if not plain_label(name) or all(term.startswith("-") for term in terms):
            raise UserError(f"The words for '{name}' have no term that tells for the label: write one on each line.")
        lists.setdefault(plain_label(name), []).extend(terms)
    return lists


def path_of(file: File) -> Path:
    path, shipped = Path(file), {path.stem: path for path in sorted(SHIPPED.glob("*.txt"))}
    if path.is_file() or (path.exists() and not path.is_dir()):
        return path
    if str(file).lower() in shipped:
        return shipped[str(file).lower()]
    raise UserError(f"There is no file of words at {file}. The shipped ones are {', '.join(shipped)}.")


def term_arrays(lists: dict[str, list[str]], labels: list[str], base: Model) -> dict[str, Array]:
    """A second, small dictionary, with a weight for each of its terms and each label."""
    weights: dict[int, Array] = {}
    endings, counter = [], TermCounter(base.dictionary)
    if sum(map(len, lists.values())) > MOST_TERMS // 2:
        raise UserError(f"That is more than the {MOST_TERMS // 2:,} terms that a model can be given.")
    for column, (label, terms) in enumerate(lists.items()):
        scale = max(1, _USUAL_TERMS / sum(not term.startswith("-") for term in terms)) ** 0.3
        plurals = [term + "s" for term in terms if re.search("[a-z]{2}[a-rt-z]$", term, re.IGNORECASE)]
        keys, _, own_endings = keys_of([*plurals, *terms], base.arrays["characters"])
        endings.append(own_endings)
        for n, (term, key) in enumerate(zip([*plurals, *terms], keys.tolist(), strict=True)):
            if not key and n >= len(plurals):
                raise UserError(f"The term '{term[:40]}…' for {label} is too long: write one word or phrase a line.")
            weight = _telling(term, counter, base) * (-1 if term.startswith("-") else scale)
            weights.setdefault(key, np.zeros(len(lists), np.float32))[column] = weight
    keys = np.array(list(weights), np.uint64)
    entries, buckets = packed(keys, np.concatenate(endings), {e.ROW: np.arange(len(keys))})
    return {
        "term_entries": entries,
        "term_buckets": buckets,
        "term_weights": np.array(list(weights.values())),
        "term_labels": np.array([labels.index(label) for label in lists], np.uint16),
    }


def _telling(term: str, counter: TermCounter, base: Model) -> float:
    """Less for one word that is common in its language."""
    counter.reset()
    counter.count(term + "\n", Zone.BODY)
    counter.resolve()
    if counter.size != 1 or not counter.amount == counter.terms[0, e.AMOUNT] <= e.WORD:
        return 1.0
    return float(base.arrays["telling"][field(counter.chosen[:1], e.COST, e.LANGUAGE).item()])
