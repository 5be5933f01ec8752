"""The numbers that the kernels and their callers agree on. Stored models depend on the first two paragraphs."""

# A character's kind, in the low four bits of its entry in the character table. Above them are the up to three code
# points that it folds to, twenty bits each, or zero if it stays as it is.
STOP, SPACE, IGNORED, UNSPACED, DIGIT, LETTER = range(6)
TABLE_SIZE = 0x20000
IDEOGRAPHS_END = 0x40000  # the two planes after the table hold nothing else

# A feature's group. The low four bits of a key are its kind: the group, or for the last three the group plus LATER.
TEXT, TITLE, META, HEADING, LEAD, STEM, PAIR, URL_PART, OPENING, NUMBER, WORD_PART = range(11)
GROUPS = 11
MINOR = 8  # added to the kind of a single letter or a word with a digit, which says nothing of the language
LATER = 5  # no stem, pair or part of a URL is minor, which leaves those three kinds free
KINDS = 16
OPENING_WORDS, LEAD_WORDS, PAIRED_WORDS = 10, 40, 100  # how a zone begins says most, so it gives more features
STEM_LETTERS = PART_LETTERS = 5

# What has been read of a zone's current word, kept between chunks.
HASH, STEM_HASH, LETTERS, LENGTH, FLAGS, PREVIOUS, PREVIOUS_LENGTH, RECENT, WORDS, FORM_HASH, LAST_LETTERS = range(11)
STREAM_SIZE = 11

SPELLING = 40  # characters kept of each feature, for evidence
CLUES = 24  # a word can be a clue in several groups, so more are found than are shown
KEYS_PER_CHARACTER = 6  # no character ends more features than this
