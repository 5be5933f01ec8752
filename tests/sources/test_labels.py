import pytest
from hypothesis import given
from hypothesis import strategies as st

import seeds
from classifier.errors import UserError
from crawler.sites import Entry
from crawler.sources.categories import typed
from crawler.sources.labels import LabelMap, in_branches
from crawler.sources.lists import read_list
from tests.sources.packing import saved, workbook

RULES = {"Top/Arts": "arts", "Top/Arts/Body_Art": "", "Top/Home/Do,_Make": "crafts"}


@pytest.mark.parametrize(
    "data",
    [
        "Top/Arts\tarts\nTop/Arts/Body_Art\nTop/Home/Do,_Make\tcrafts\n",
        "# mine\nTop/Arts,Arts # all\nTop/Arts/Body_Art,\nTop/Home/Do,_Make,crafts\n",
        "Top/Arts arts\nTop/Arts/Body_Art -\nTop/Home/Do,_Make crafts\n",
        "Top/Arts    arts\nTop/Arts/Body_Art -\nTop/Home/Do,_Make crafts\n",
        "My map\n\nArts/* = arts\nArts: Body Art = -\n/Home/Do%2C_Make/ -> crafts\n",
        "Arts: arts\nArts > Body Art: -\nhttps://curlie.org/en/Home/Do,_Make/: crafts\n",
        'arts,Top/Arts\n-,Top/Arts/Body_Art\ncrafts,"Top/Home/Do,_Make"\n',
        "Title\r\nLabel;Category;Note\r\narts;Arts;x\r\n;Arts\\Body Art;\r\ncrafts;Home/Do, Make;\r\n".encode("utf-16"),
        '{"Top/Arts": "arts",\n"Top/Arts/Body_Art": null, "Top/Home/Do,_Make": "crafts"}',
        workbook(Map=[["Prefix", "Label"], *RULES.items()]),
    ],
    ids=range(10),
)
def test_maps_as_people_write_them(tmp_path, data):
    assert LabelMap.load(saved(tmp_path, data)).rules == RULES


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ("Arts,a\ntop/arts/,b\n", "lines 1 and 2 give"),
        ("Arts,a\nArts/Body Art\n", "line 2 has no separator"),
        ("Arts,a,b\n", "line 1 has more than"),
        ("prefix,label\n,a\n", "line 2 has a label but no category"),
        ("Arts\n", "gives no label"),
        ("Arts,café\n".encode("cp1252"), "line 1 is not UTF-8"),
    ],
)
def test_bad_maps(tmp_path, data, message):
    with pytest.raises(UserError, match=message):
        LabelMap.load(saved(tmp_path, data))


def test_an_unknown_name_lists_the_shipped_maps():
    with pytest.raises(UserError, match="adult, level2, level3, topics"):
        LabelMap.load("topic")


@pytest.mark.parametrize(
    ("category", "default", "topics", "adult"),
    [
        ("Top/Arts/Music", "arts", "arts", "other"),
        ("Top/Adult/Arts", "adult", "adult", "adult"),
        ("Top/Adultery", "adultery", "", "other"),
        ("Top/Kids_and_Teens/Arts", "kids_and_teens", "", "other"),
        ("Top/World/Deutsch", "", "", "other"),
        ("Top/Regional", "", "", "other"),
        ("", "", "", ""),
    ],
)
def test_default_and_shipped_maps(category, default, topics, adult):
    assert [LabelMap.load(name).label(category) for name in (None, "topics", "adult")] == [default, topics, adult]


@pytest.mark.parametrize(
    ("category", "second", "third"),
    [
        ("Top/Arts/Body_Art/Studios/Europe", "arts/body_art", "arts/body_art/studios"),
        ("Top/Arts/People/A/Abba", "arts/people", "arts/people/abba"),
        ("Top/Arts/Music", "arts/music", ""),
        ("Top/Arts", "", ""),
        ("Top/World/Deutsch/Sport", "", ""),
    ],
)
def test_deeper_levels_as_labels(category, second, third):
    assert [LabelMap.load(name).label(category) for name in ("level2", "level3")] == [second, third]


@pytest.mark.parametrize(
    ("rules", "category", "label", "expected"),
    [
        (None, "Top/Arts", "", "arts"),
        (None, "Top/Arts", "mine", "mine"),
        (None, "", "world", "world"),
        ({"Top": "other"}, "Top/Arts", "-", "-"),
        ({"Top": "*", "Arts": "*/*"}, "Top/Arts/Music/Jazz", "", "arts/music"),
        ({"porn": "adult"}, "", "porn", "adult"),
        ({"porn": "adult"}, "", "games", "games"),
        ({"porn": "adult", "games": ""}, "", "games", ""),
        ({"porn": "adult", "Top": "other"}, "", "games", "other"),
        ({"Arts/Music": "music"}, "Top/Arts/Music/Jazz", "arts", "music"),
        ({"Arts/Music": "music"}, "Top/Arts/Film", "arts", ""),
    ],
)
def test_apply(rules, category, label, expected):
    labels = LabelMap(rules) if rules else LabelMap.load(None)
    assert labels.apply(Entry("a.example", category=category, label=label)).label == expected


@pytest.mark.parametrize(
    ("branches", "inside"),
    [([], True), (["arts/body art/"], True), (["Games", "Top/Arts"], True), (["Top"], True), (["Arts/Body"], False)],
)
def test_branches(branches, inside):
    assert in_branches("Top/Arts/Body_Art", branches) is inside


PATHS = st.lists(st.sampled_from(["A", "AB", "B"]), max_size=4).map(lambda levels: "/".join(["Top", *levels]))


@given(st.dictionaries(PATHS, st.sampled_from(["x", "y", ""])), PATHS)
def test_the_longest_prefix_wins(rules, category):
    matching = [prefix for prefix in rules if f"{category}/".startswith(f"{prefix}/")]
    assert LabelMap(rules).label(category) == (rules[max(matching, key=len)] if matching else "")


def test_the_shipped_lists():
    roots = [typed(entry.target) for entry in read_list(seeds.FOLDER / "directory-roots.txt")]
    assert len(set(map(LabelMap.load("topics").label, roots)) - {""}) == len(roots) == 13
    assert len(list(read_list(seeds.FOLDER / "sample-sites.txt"))) == 3
