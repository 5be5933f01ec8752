"""The one reader: a file or standard input, compressed or not, as numbered lines or records.

Everything streams, and whatever is wrong with the input is a `UserError` that names the file.
"""

from classifier.records.archives import Part, Source, name_of, parts
from classifier.records.tables import table
from classifier.records.text import lines

__all__ = ["Part", "Source", "lines", "name_of", "parts", "table"]
