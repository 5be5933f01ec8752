"""Small generated corpora: each label has words of its own among words that all share."""

import csv
import random

from classifier import Document, Example

COMMON = "the and of to in for with our your new about contact page home more best free today"
TOPICS = {
    "cooking": "recipe oven flour butter simmer garlic soup pastry roast sauce onion bake",
    "gambling": "casino poker roulette jackpot bonus wager slots blackjack bet odds spins dealer",
    "garden": "rose compost prune seed lawn shrub mulch greenhouse bulb soil weed hedge",
}


def text_on(topic, rng, words=40, share=0.3):
    return " ".join(rng.choice((TOPICS[topic] if rng.random() < share else COMMON).split()) for _ in range(words))


def examples(per_label=20, seed=0, labels=tuple(TOPICS), urls=True, **style):
    rng = random.Random(seed)
    return [
        Example(Document(text_on(label, rng, **style)), (label,), f"https://s{rng.getrandbits(40):x}.test/" * urls)
        for _ in range(per_label)
        for label in labels
    ]


def texts(pairs):
    return [Example(Document(text), (label,)) for label, text in pairs]


def write_table(path, corpus):
    with path.open("w", encoding="utf-8", newline="") as stream:
        rows = [(one.labels[0], one.content.body, one.url) for one in corpus]
        csv.writer(stream).writerows([("label", "text", "url"), *rows])
    return path
