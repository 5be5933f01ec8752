"""The numbers that a dictionary's kernels and their callers agree on. Stored models depend on those up to `TESTS`."""

# Two more kinds of character than `layout` has. Both are read one by one, as UNSPACED ones are.
SYLLABLE = 6  # Korean: a word runs on into its particles, but not across a space
NARROW = 7  # Thai and its like, where a word has many characters
STEM_LETTERS = 7  # a longer word that is not in the dictionary is looked up by so many
LONGEST_TERM = 24  # tokens

# An entry is one term in one language, in 64 bits. These are the fields' lowest bits; each ends where the next begins.
STRENGTH, COST, LANGUAGE, ROLE, ROW, EXTENDS, FINGERPRINT = 0, 5, 10, 16, 24, 39, 40
LEVELS = 32  # of strength and of cost
LANGUAGES, ROLES, ROWS = 64, 256, 1 << 15
NO_LANGUAGE = LANGUAGES - 1  # the entry is only the end of a longer term
COST_STEP, COMMONEST = 0.5, 2.5  # a term's frequency in its language is exp(-COMMONEST - COST_STEP * cost)
WORD = 4  # the size of a word; a token of unspaced text is smaller

# An affix that marks a coined word: its ASCII bytes, which of 64 bits they fill, and the key that the word then has.
PATTERN, BITS, AT_START, AFFIX_KEY = range(4)
AFFIX, AFFIXES, SHORTEST_COINED = 4, 64, 5

# What the tests of a guarded label weigh. The terms of each role are counted; `named` is those of the trade and of the
# subject together, and `distinct` the same without repeats. From `hints` to `topic` they are sums of weights: for the
# label, for the page's manner, and for its best topic. A share is divided by the page's length.
SIGNALS = (
    "base", "length", "trade", "subject", "named", "offer", "against", "against_share",
    "hints", "hints_share", "mention_share", "selling", "topic", "topic_share", "distinct", "named_share", "narrative",
)  # fmt: skip
SIGNAL_COUNT, TESTS = len(SIGNALS), 3

# A token: a word, or one character of unspaced text. JOIN says what stands between it and the one before.
KEY, FALLBACK, START, END, SIZE, JOIN = range(6)
TOKEN = 6
BROKEN, JOINED, SPACED = range(3)
# A term that a page has. SLOT is its place in the page's own hash table.
ENTRY, COUNT, AMOUNT, SLOT = range(4)
TERM = 4
MOST_TERMS = 1 << 14  # distinct ones on a page; later ones are passed over
# A zone's state between chunks: its current word, and then its last tokens, each with the term that ended in it.
HASH, STEM_HASH, LETTERS, BEGAN, DIGITS, GAP, POSITION, TOKENS = range(8)
RING, RING_START, RECENT = 32, 8, 8
PLACE, TERM_START = TOKEN, TOKEN + 1
STREAM_SIZE = RING_START + RING * RECENT
