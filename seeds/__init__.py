"""Lists that ship with bayescrawl: directory roots, label maps, protected hosts and samples."""

from pathlib import Path

FOLDER = Path(__file__).parent
