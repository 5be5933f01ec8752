from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.builtin import added_labels, rows_of, where
from classifier import Document, Example, Model, Scorer, UserError, train
from classifier.state import State
from tests.support import ROOT, bayescrawl

BEES = [
    "Inspect each hive in spring, find the queen, and add a super before the colony swarms.",
    "Our apiary sells honey and beeswax. The bees forage on clover, and we harvest the comb in August.",
    "A beekeeper needs a smoker, a veil and a hive tool. Lift each frame to check the brood and the queen.",
    "Treat the colony for mites after the honey harvest, and feed the bees syrup before winter.",
    "The beekeeping club meets at the apiary to catch a swarm and to move it into a new hive.",
    "Worker bees bring nectar and pollen to the hive, where they store honey in wax comb.",
]
NEW_HIVE = "We opened the hives today. The queen is laying, the bees have filled six frames, and the honey is capped."
CASINO = (
    "Play slots, roulette and blackjack for real money. Claim a welcome bonus and free spins on your first deposit."
)
ORDINARY = [
    CASINO,
    "Book a hotel by the beach, with flights, a sea view and a guided tour of the island.",
    "Der Trainer lobte nach dem Spiel seine Mannschaft, die im Finale drei Tore schoss.",
    "Whisk the eggs with sugar and butter, fold in the flour and bake the cake for an hour.",
]
OFFERS = {
    "proxy": "Unblocked games for school. Use our free web proxy to bypass the filter and unblock any site.",
    "vaping": "Shop disposable vapes, pod kits and e-liquid. Nic salts and coils in stock, with new vape flavours.",
    "weapons": "Rifles, handguns and shotguns for sale, with ammo, holsters and magazines. We ship to your FFL dealer.",
    "cheating": "Pay someone to write my essay? Our essay writing service does your homework. Order an essay today.",
}
CLUB = (
    "Heron Social Club: poker and blackjack tables, roulette, a jackpot and a welcome bonus of chips for new players. "
    "Join now at the boathouse on the canal towpath, beside the lock keeper's cottage, with cider and a ferry home."
)


@pytest.fixture(scope="module")
def bees():
    return train([Example(text, "Bees") for text in BEES], base="builtin")


@pytest.fixture(scope="module")
def school():
    return train(base="builtin", words=list(OFFERS))


def test_a_few_pages_of_one_label_make_a_label(bees):
    verdict = Scorer(bees).score(NEW_HIVE)
    assert (bees.card.added, verdict.label, verdict.confidence) == (("bees",), "bees", verdict.scores["bees"])
    assert {"bees", "honey", "hives"} & set(verdict.evidence[:3])
    assert verdict.labels[1:] == Scorer().score(NEW_HIVE).labels
    assert not bees.card.id.startswith("builtin")


def test_a_label_from_english_pages_holds_in_other_languages(bees):
    text = "Las abejas llevan el néctar y el polen a la colmena, donde guardan la miel en panales de cera."
    assert Scorer(bees).score(text).label == "bees"


@pytest.mark.parametrize("text", ORDINARY)
def test_the_other_labels_are_as_they_were(bees, school, text):
    before = Scorer().score(text)
    for model in (bees, school):
        after = Scorer(model).score(text)
        assert (after.labels, after.evidence, after.confidence) == (before.labels, before.evidence, before.confidence)
        assert {label: after.scores[label] for label in before.scores} == before.scores


@pytest.mark.parametrize("label", OFFERS)
def test_each_shipped_file_finds_its_kind(school, label):
    verdict = Scorer(school).score(OFFERS[label])
    assert verdict.label == label
    assert all(clue in OFFERS[label].lower() for clue in verdict.evidence)


def test_an_added_label_does_not_push_gambling_aside(school):
    assert Scorer(school).score(f"{CASINO} {OFFERS['proxy']}").labels == ["gambling", "proxy"]


def test_little_text_can_earn_an_added_label(school):
    scores = list(Scorer(school).score(Document("", OFFERS["proxy"])).scores.values())
    assert school.card.labels_of(scores, State.THIN, 18) == ["proxy"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_of_words_as_people_save_it(tmp_path, encoding):
    (tmp_path / "Kites.txt").write_bytes(
        "# mine\r\nKite \r\n\r\nbox kite, 风筝  # in Chinese\r\n- bird\r\n".encode(encoding)
    )
    scorer = Scorer(train(base="builtin", words=tmp_path / "Kites.txt"))
    assert scorer.score("Kites for sale: a box kite for beginners, and a stunt kite for windy days.").label == "kites"
    assert scorer.score("我们的风筝店有各种风筝，欢迎来买风筝。").label == "kites"
    assert scorer.score("The red kite is a bird of prey. This bird soars, and young kites follow.").label != "kites"


def test_a_users_words_are_read_in_a_language_that_the_base_lacks():
    scorer = Scorer(train(base="builtin", words={"kamari": ["kamari", "bashiri", "ushindi"]}))
    assert (
        scorer.score("Cheza kamari leo, bashiri mechi zote na upate ushindi mkubwa kila siku hapa.").label == "kamari"
    )
    assert not scorer.score("Wakati wa masika tunapanda mboga bustanini na kumwagilia maua kila siku.").readable


@given(cuts=st.lists(st.integers(0, 150), max_size=12))
def test_cuts_and_looking_make_no_difference(school, cuts):
    scorer, text = Scorer(school), OFFERS["proxy"] + " " + OFFERS["vaping"][:40]
    whole, ends = scorer.score(text), sorted(cuts)
    scorer.reset()
    for start, end in zip([0, *ends], [*ends, len(text)], strict=True):
        scorer.feed(text[start:end])
        scorer.verdict()
    assert scorer.verdict() == whole


def test_a_review_corrects_that_page_and_its_like_and_no_others():
    similar = CLUB.replace("Heron", "Otter").replace("cider", "supper")
    assert [Scorer().score(text).label for text in (CLUB, similar)] == ["gambling"] * 2
    missed = "Pick a horse in tonight's sweep at the Anchor, hand over your fiver at the bar and collect on Sunday."
    assert Scorer().score(missed).label != "gambling"
    scorer = Scorer(train([Example(CLUB, "not:gambling"), Example(missed, "gambling")], base="builtin"))
    assert [scorer.score(text).label == "gambling" for text in (CLUB, similar, missed)] == [False, False, True]
    assert [scorer.score(text).labels for text in ORDINARY] == [Scorer().score(text).labels for text in ORDINARY]
    assert sum(scorer.score(CLUB).scores.values()) == pytest.approx(1)


def test_an_extended_model_is_saved_and_extended_again(bees, tmp_path):
    bees.save(tmp_path / "bees.bcm")
    both = train([Example(BEES[0], "not:bees")], base=tmp_path / "bees.bcm", words="vaping")
    scorer = Scorer(Model.from_bytes(both.to_bytes()))
    assert both.card.added == ("bees", "vaping")
    assert [scorer.score(text).label for text in (NEW_HIVE, OFFERS["vaping"])] == ["bees", "vaping"]
    assert "bees" not in scorer.score(BEES[0]).labels


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("term_buckets", lambda sizes: sizes + 1),
        ("term_labels", lambda labels: labels + 99),
        ("buckets", lambda sizes: sizes[1:]),
        ("entries", lambda entries: entries[:-9]),
        ("characters", lambda table: table[:99]),
        ("guarded", lambda labels: labels + 30),
        ("tests", lambda tests: tests * np.nan),
    ],
)
def test_arrays_that_do_not_fit_are_refused(school, name, change):
    with pytest.raises(UserError, match="damaged"):
        Model.from_bytes(replace(school, arrays=school.arrays | {name: change(school.arrays[name])}).to_bytes())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"base": "builtin"}, "nothing to learn from"),
        ({"words": "proxy"}, "--base builtin"),
        ({"base": "builtin", "words": "proxies"}, "no file of words at proxies. The shipped ones are cheating"),
        ({"base": "builtin", "words": {"x": ["# none", "-against"]}}, "no term that tells for"),
        ({"base": "builtin", "words": {"x": ["word " * 30]}}, "too long"),
        ({"base": "builtin", "words": "proxy", "method": "svm"}, "its own method"),
        ({"base": ROOT / "tests/fixtures/format-1/model.bcm", "words": "proxy"}, "can be a base"),
    ],
)
def test_what_cannot_work_is_refused(options, message):
    with pytest.raises(UserError, match=message):
        train(**options)


def test_the_command_claims_no_accuracy_for_a_handful_of_sites(tmp_path):
    (tmp_path / "bees.csv").write_text("label,text\n" + "".join(f'bees,"{text}"\n' for text in BEES))
    done = bayescrawl("train", "bees.csv", "--base", "builtin", "--words", "proxy", "-o", "m.bcm", cwd=tmp_path)
    assert "Too few sites" in done.stdout
    assert "accuracy" not in done.stdout
    assert Model.load(tmp_path / "m.bcm").card.added == ("bees", "proxy")


def english_rows(web_data):
    return where(rows_of(web_data / "english.csv"), label="other")


@pytest.mark.slow
def test_fifty_real_pages_find_half_of_their_topic(web_data):
    figures = added_labels(english_rows(web_data))
    found, wrong = np.mean(list(figures.values()), axis=0)
    assert (len(figures), found >= 0.5, wrong <= 0.01) == (17, True, True)
    for topic in ("food_and_drink", "games", "health|beauty_and_fitness", "travel"):
        assert figures[topic][0] >= 0.5
        assert figures[topic][1] <= 0.01


@pytest.mark.slow
def test_the_shipped_words_leave_ordinary_pages_alone(web_data, school):
    scorer = Scorer(school)
    labels = [label for row in english_rows(web_data) for label in scorer.score(Document(row["text"])).labels]
    assert max(map(labels.count, OFFERS)) <= 0.003 * len(english_rows(web_data))
