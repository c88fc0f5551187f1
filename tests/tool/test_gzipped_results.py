"""Result files that were packed with gzip."""

import gzip
import json
import random

import pytest
from report_pages import document, row

from hipperf.cli import main
from hipperf.errors import UserError
from hipperf.results import reader

DOCUMENT = document([row("copy/µ", 1000 + number, round=number) for number in range(8)])
TEXT = json.dumps(DOCUMENT, ensure_ascii=False)
PACKED = gzip.compress(TEXT.encode())


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("r.json.gz", PACKED),
        ("r.json", PACKED),
        ("r.json.gz", TEXT.encode()),  # a browser may unpack a download and keep its name
        ("r.json.gz", gzip.compress(TEXT.encode("utf-16"))),
        ("r.json.gz", gzip.compress(TEXT[:9].encode()) + gzip.compress(TEXT[9:].encode())),
    ],
    ids=range(5),
)
def test_the_content_and_not_the_name_says_that_a_file_is_packed(tmp_path, name, content):
    path = tmp_path / name
    path.write_bytes(content)
    assert reader.read_document(path) == DOCUMENT
    assert [one.median for one in reader.read(path).cases["copy/µ"]] == list(range(1000, 1008))
    assert main(["export", "--format=bencher", str(path)]) == 0


def test_every_cut_and_any_damaged_byte_is_refused(tmp_path):
    generator = random.Random(1)
    contents = [PACKED[:length] for length in range(2, len(PACKED))]
    # The header has no checksum, and the last byte of the packed text has unused bits.
    for place in range(10, len(PACKED) - 9):
        byte = PACKED[place] ^ generator.randrange(1, 256)
        contents.append(PACKED[:place] + bytes([byte]) + PACKED[place + 1 :])
    path = tmp_path / "r.json.gz"
    for content in contents:
        path.write_bytes(content)
        try:
            assert reader.read_document(path) == DOCUMENT  # another way to pack the same text
            assert len(content) == len(PACKED)
        except UserError as error:
            assert str(error).startswith(f"{path}: a damaged gzip file, or cut short: ")


def test_the_size_limit_holds_for_the_unpacked_text(tmp_path, monkeypatch):
    path = tmp_path / "r.json.gz"
    path.write_bytes(PACKED)
    monkeypatch.setattr("hipperf.files.inputs.MAX_FILE_BYTES", len(TEXT.encode()))
    assert reader.read(path).names == {"copy/µ"}
    monkeypatch.setattr("hipperf.files.inputs.MAX_FILE_BYTES", len(TEXT.encode()) - 1)
    with pytest.raises(UserError, match="unpacks to more than"):
        reader.read(path)
