"""From HTML files to a saved model, and from HTML files to scores, beside selectolax with scikit-learn."""

import csv
import pickle
import statistics
import sys
import tempfile
from pathlib import Path

ROUNDS = 7


def _pages(listing: Path) -> tuple[list[str], list[str]]:
    from selectolax.lexbor import LexborHTMLParser

    texts, labels = [], []
    with listing.open(encoding="utf-8") as file:
        for row in csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE):
            page = LexborHTMLParser((listing.parent / row["file"]).read_bytes(), encoding=True)
            page.strip_tags(["script", "style", "svg"])
            attributes = [node.attrs.get("content") or node.attrs.get("alt") or "" for node in page.css("meta, img")]
            texts.append(" ".join([page.root.text(separator=" ") if page.root else "", *attributes]))
            labels.append(row.get("label", ""))
    return texts, labels


def peer(job: str, listing: Path, model: Path) -> None:
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.pipeline import make_pipeline
    from sklearn.svm import LinearSVC

    texts, labels = _pages(listing)
    if job == "train":
        model.write_bytes(
            pickle.dumps(make_pipeline(TfidfVectorizer(sublinear_tf=True), LinearSVC()).fit(texts, labels))
        )
    else:
        print(pickle.loads(model.read_bytes()).decision_function(texts).tolist())


def main() -> None:
    from benchmarks.measure import BAYESCRAWL, Command, cost, table, unpacked

    train = unpacked("odp-pages") / "train.tsv"
    modern = unpacked("modern-pages").parent / "modern.tsv"
    modern.write_text("file\n" + "".join(f"{page}\n" for page in unpacked("modern-pages").glob("*.html")))
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        ours, theirs = Path(scratch, "model.bcm"), Path(scratch, "model.pickle")
        jobs: list[tuple[str, Command, Command]] = [
            ("train on 4,087 ODP pages", ["train", train, "-o", ours], ["train", train, theirs]),
            ("score them", ["classify", train, "--model", ours], ["score", train, theirs]),
            ("score 1,032 modern pages", ["classify", modern, "--model", ours], ["score", modern, theirs]),
        ]
        for name, command, arguments in jobs:
            mine: Command = [*BAYESCRAWL, *command]
            turns: list[tuple[Command, set[int] | None]] = [
                (mine, None),
                (mine, {0}),
                ([sys.executable, __file__, *arguments], None),
            ]
            rounds = [[cost(*turn).wall for turn in turns] for _ in range(ROUNDS)]
            both, one, other = map(statistics.median, zip(*rounds, strict=True))
            rows.append((name, f"{one:.2f}", f"{both:.2f}", f"{other:.2f}", f"{other / both:.1f}"))
    table("Training and scoring", ["job", "one core, s", "two cores, s", "scikit-learn, s", "times as fast"], rows)


if __name__ == "__main__":
    peer(sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3]))
