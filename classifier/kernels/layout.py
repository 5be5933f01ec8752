"""The numbers that the kernels and their callers agree on. Stored models depend on the first two paragraphs."""

# A character's kind, in the low four bits of its entry in the character table. Above them are the up to three code
# points that it folds to, twenty bits each, or zero if it stays as it is.
STOP, SPACE, IGNORED, UNSPACED, DIGIT, LETTER = range(6)
TABLE_SIZE = 0x20000
IDEOGRAPHS_END = 0x40000  # the two planes after the table hold nothing else

# A feature's group, in the low three bits of its key.
TEXT, TITLE, META, HEADING, LEAD, STEM, PAIR, URL_PART = range(8)
GROUPS = 8
MINOR = 8  # the next bit of a key: a single letter or a word with a digit, which says nothing of the language
KINDS = 16
LEAD_WORDS = 40  # how a zone begins says most, so more features are taken from so many of its words
STEM_LETTERS = 5

# What has been read of a zone's current word, kept between chunks.
HASH, STEM_HASH, LETTERS, LENGTH, FLAGS, PREVIOUS, PREVIOUS_LENGTH, RECENT, WORDS = range(9)
STREAM_SIZE = 9

SPELLING = 40  # characters kept of each feature, for evidence
CLUES = 24  # a word can be a clue in several groups, so more are found than are shown
KEYS_PER_CHARACTER = 4  # no character ends more features than this
