"""The one reader: a file or standard input, compressed or not, as numbered lines or records.

Everything streams, and whatever is wrong with the input is a `UserError` that names the file.
"""

from classifier.files.tables import table
from classifier.files.text import lines
from classifier.files.unpack import Part, Source, name_of, parts

__all__ = ["Part", "Source", "lines", "name_of", "parts", "table"]
