"""The recipe's numbers that were chosen with the results on real pages in view. docs/builtin.md says which pages."""

THRESHOLD, GUARDED_THRESHOLD = 0.2, 0.5
LEAST_KNOWN, SLACK = 0.42, 1.5  # the share of a readable page's words that are known, and how many more may be missing

# A topic's score is BIAS + sharpness * (sum of its weights) / (squared length of the page + padding) ** power.
TOPIC_SHAPE = 5.3, 5.0, 0.715  # those three
TEMPERING = 4.7, 0.6  # the lead over the mean topic that calibration leaves alone, and how far it evens out others
BIAS = {
    "arts_and_entertainment": 1.0, "autos_and_vehicles": -0.2, "beauty_and_fitness": 0.3, "books_and_literature": 0.1,
    "career_and_education": -0.1, "computer_and_electronics": -0.4, "finance": -0.5, "food_and_drink": -0.2,
    "games": 0.9, "health": 0.1, "home_and_garden": -0.1, "internet_and_telecom": -0.7, "law_and_government": -0.2,
    "news_and_media": 0.2, "people_and_society": -0.1, "pets_and_animals": -0.6, "recreation_and_hobbies": 0.2,
    "reference": -0.7, "science": 0.6, "shopping": -0.6, "sports": 0.2, "travel": 0.7,
}  # fmt: skip

EVERYDAY, RARE = 3e-3, 1e-5  # a term with a role tells next to nothing at the first frequency, and all at the second
GUARD_PADDING = 10.0
# A guarded label's tests, as weights of `kernels.entries.SIGNALS`. The page must name the subject in a term that is not
# neutral, be about it, and offer it.
_NAMES_IT = {"base": -3.5, "distinct": 5.2}
TESTS = {
    "adult": [
        _NAMES_IT,
        {"base": 7.15, "length": -6.34, "named_share": 0.22, "trade": 0.68, "offer": 0.49, "hints": 1.09,
         "hints_share": 2.31, "selling": 0.47, "topic": -0.03},
        {"base": 0.17, "trade": 1.63, "subject": 2.9, "offer": 1.25, "against": -2.26, "against_share": -8.01,
         "mention_share": -0.92, "selling": 0.85, "topic_share": -2.12, "hints": 5.94},
    ],
    "gambling": [
        _NAMES_IT,
        {"base": 8.9, "length": -8.6, "named_share": 0.3, "trade": 0.5, "offer": 0.6, "hints_share": 1.1,
         "topic": -0.05, "narrative": -1.2},
        {"base": -0.45, "trade": 5.6, "subject": -2.6, "named": 2.2, "offer": 6.3, "against_share": -8.8,
         "mention_share": -1.65, "selling": 0.1, "topic_share": -1.65, "named_share": 4.4, "narrative": -9.9},
    ],
}  # fmt: skip
