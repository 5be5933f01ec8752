"""However a file is cut into slices, its records come out once and in order."""

import gzip
import random
from io import BytesIO

import pytest

from classifier.corpus import warc_slices
from classifier.corpus.warc import content_in
from classifier.corpus.warc_records import RecordReader
from classifier.corpus.warc_slices import Slices, Unsliceable
from tests.archives.warcs import PACKINGS, record
from tests.web import reply

URLS = [f"http://a.test/{n}" for n in range(40)]
RECORDS = [record(url, reply(random.Random(url).randbytes(n * 50).hex())) for n, url in enumerate(URLS)]


def read(data, step):
    slices, urls = Slices(BytesIO(data)), []
    for stop in range(step, len(data) + step, step):
        if slices.at < min(stop, len(data)):
            urls += [each.url for batch in slices.read(slices.at, stop) for each in batch]
    return urls, slices.damage


@pytest.mark.parametrize("packing", PACKINGS)
@pytest.mark.parametrize("step", [97, 5000, 1 << 30])
def test_slices_cover_a_file(packing, step):
    assert read(PACKINGS[packing](RECORDS), step) == (URLS, "")


@pytest.mark.parametrize("packing", ["plain", "gzip", "zstd", "zstd with a dictionary"])
def test_a_slice_finds_the_start_at_which_the_last_one_ended(packing):
    data = PACKINGS[packing](RECORDS)
    for stop in range(1000, len(data) // 2, 3001):
        slices = Slices(BytesIO(data))
        assert list(slices.read(0, stop))
        assert Slices(BytesIO(data)).find_start(stop, len(data)) == slices.at


@pytest.mark.parametrize("size", [1, 7, 4096])
def test_where_chunks_fall_changes_nothing(size):
    data = b"".join(RECORDS[:6])
    chunks = (data[at : at + size] for at in range(0, len(data), size))
    assert list(filter(None, RecordReader(chunks))) == list(filter(None, RecordReader(iter([data]))))


@pytest.mark.parametrize("packing", ["plain", "gzip", "zstd"])
@pytest.mark.parametrize("damaged", [0, 20, 39])
def test_a_cut_record_costs_that_record_alone(packing, damaged):
    members = [PACKINGS[packing]([each]) for each in RECORDS]
    members[damaged] = members[damaged][: len(members[damaged]) * 4 // 5]
    urls, damage = read(b"".join(members), 5000)
    assert urls == URLS[:damaged] + URLS[damaged + 1 :]
    assert damage.endswith(f"after byte {len(b''.join(members[:damaged])):,}")


def test_a_file_compressed_as_a_whole_is_not_held(monkeypatch):
    monkeypatch.setattr(warc_slices, "MAX_HELD_BYTES", 10_000)
    with pytest.raises(Unsliceable):
        read(gzip.compress(b"".join(RECORDS)), 5000)


@pytest.mark.parametrize("body", [b"2\r\n<p\r\n3;x=y\r\n>ab\r\n0\r\n\r\n", b"<p>ab"])
def test_chunks_are_joined_unless_they_already_are(body):
    block = b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n" + body
    (found,) = filter(None, RecordReader(iter([record("http://a.test/", block)])))
    assert content_in(found).body == b"<p>ab"
