"""The recipe's numbers that were chosen with the results on real pages in view. docs/models.md says which pages."""

THRESHOLD, GUARDED_THRESHOLD = 0.15, 0.5
LEAST_KNOWN, SLACK = 0.42, 1.5  # the share of a readable page's words that are known, and how many more may be missing

# A topic's score is BIAS + SHARPNESS * (sum of its weights) / (squared length of the page + PADDING) ** LENGTH_POWER.
SHARPNESS, PADDING, LENGTH_POWER = 5.3, 5.0, 0.715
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
_NAMES_IT = {"base": -3.5, "named": 9.0}
TESTS = {
    "adult": [
        _NAMES_IT,
        {"base": 1.59, "length": -3.14, "hints": 1.32, "hints_share": 1.83, "selling": 0.27, "topic": -0.09},
        {
            "base": -2.55,
            "trade": 2.24,
            "subject": 1.08,
            "against_share": -6.36,
            "mention_share": -1.04,
            "selling": 1.0,
            "topic_share": -1.39,
            "hints": 5.24,
        },
    ],
    "gambling": [
        _NAMES_IT,
        {
            "base": 1.74,
            "length": -6.57,
            "named": 1.23,
            "trade": 3.79,
            "offer": 1.19,
            "hints_share": 1.29,
            "topic": -0.34,
        },
        {
            "base": -1.18,
            "trade": 4.7,
            "subject": 0.22,
            "offer": 3.36,
            "against": -0.46,
            "against_share": -3.4,
            "mention_share": -1.18,
            "selling": 0.24,
            "topic_share": -0.83,
        },
    ],
}
