import gzip
import io
import random
import zlib

import brotli
import pytest
import zstandard

from classifier.page import ContentDecoder
from classifier.page.content import STEP, unpacked
from tests.pages.texts import BOATS

BODY = ("<p>" + " ".join(random.Random(1).choices(BOATS.split(), k=20_000))).encode()


def named(body):
    with gzip.GzipFile("index.html", "wb", fileobj=(stream := io.BytesIO())) as file:
        file.write(body)
    return stream.getvalue()


def br(body):
    return brotli.compress(body, quality=4)


WHOLE = {
    "plain": ("", BODY),
    "unknown": ("UTF-8", BODY),
    "gzip": ("GZip", gzip.compress(BODY)),
    "file name": ("x-gzip", named(BODY)),
    "members": ("gzip", gzip.compress(BODY[:10]) + gzip.compress(b"") + named(BODY[10:])),
    "twice": ("gzip", gzip.compress(gzip.compress(BODY))),
    "junk after": ("gzip", gzip.compress(BODY) + b"<!-- cached -->" * 9),
    "wrong checksum": ("gzip", gzip.compress(BODY)[:-8] + bytes(8)),
    "zlib": ("deflate", zlib.compress(BODY)),
    "raw deflate": ("deflate", zlib.compress(BODY, wbits=-15)),
    "br": ("br", br(BODY)),
    "zstd frames": ("zstd", zstandard.compress(BODY[:10]) + zstandard.compress(BODY[10:])),
    "stacked": ("gzip, br", br(gzip.compress(BODY))),
    **{f"not {coding}": (coding, BODY) for coding in ("gzip", "deflate", "br", "zstd")},
}


@pytest.mark.parametrize("size", [1, 7, 5000, 1 << 20])
@pytest.mark.parametrize("case", WHOLE)
def test_bodies_are_decoded_in_chunks_of_any_size(case, size):
    coding, body = WHOLE[case]
    decoder = ContentDecoder(coding)
    chunks = [body[at : at + size] for at in range(0, 100 * size, size)] + [body[100 * size :]]
    assert b"".join(piece for chunk in chunks for piece in decoder.decode(chunk)) == BODY
    assert decoder.complete


@pytest.mark.parametrize("case", ["gzip", "members", "zlib", "br", "zstd frames", "stacked"])
def test_a_stream_that_breaks_off_is_not_complete(case):
    coding, body = WHOLE[case]
    decoder = ContentDecoder(coding)
    assert BODY.startswith(b"".join(decoder.decode(body[:-100])))
    assert not decoder.complete


def test_what_comes_before_damage_is_kept():
    stream = zlib.compressobj(wbits=31)
    assert (
        unpacked(stream.compress(BODY[:900]) + stream.flush(zlib.Z_FULL_FLUSH) + b"\xff" * 50, "gzip", 9999)
        == BODY[:900]
    )
    assert unpacked(br(BODY[:900]) + b"junk", "br", 9999) == BODY[:900]


@pytest.mark.parametrize(("coding", "pack"), [("gzip", gzip.compress), ("br", br), ("zstd", zstandard.compress)])
def test_a_bomb_comes_in_small_steps_up_to_the_limit(coding, pack):
    decoder = ContentDecoder(coding, 1_000_000)
    sizes = [len(piece) for piece in decoder.decode(pack(bytes(5_000_000)))]
    assert sum(sizes) == 1_000_000
    assert max(sizes) <= 4 * STEP
    assert decoder.stopped and not decoder.complete
