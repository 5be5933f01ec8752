"""The numbers that the kernels and their callers agree on. Stored models depend on the first three groups."""

# A character's kind, in the low four bits of its entry in the character table. Above them are the up to three code
# points that it folds to, twenty bits each, or zero if it stays as it is.
STOP, SPACE, IGNORED, UNSPACED, DIGIT, LETTER = range(6)
TABLE_SIZE = 0x20000
IDEOGRAPHS_END = 0x40000  # the two planes after the table hold nothing else

# A feature's group, in the low three bits of its key.
TEXT, TITLE, META, HEADING, PAIR, URL_WORD, URL_PART = range(7)
GROUPS = 8
MINOR = 8  # the next bit of a key: a number or a single letter, which says nothing of a page's language
KINDS = 16

# What has been read of a zone's current word, kept between chunks.
HASH, LENGTH, FLAGS, PREVIOUS, PREVIOUS_LENGTH, RECENT = range(6)
STREAM_SIZE = 6

SPELLING = 40  # characters kept of each feature, for evidence
CLUES = 10
KEYS_PER_CHARACTER = 5  # no character ends more features than this
