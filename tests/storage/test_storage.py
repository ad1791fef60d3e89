"""The cache of Dafny's verdicts, and the atomic writes under it."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from dafcheck.storage.cache import Cache, digest
from dafcheck.storage.files import write_atomically

KEY = digest("a question")


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: data[:-5],
        lambda data: b"\xff" + data,
        lambda data: b"7",
        lambda data: b"[" * 100_000,
        lambda data: data.replace(b"unverified", b"passed"),
    ],
    ids=["empty", "cut", "binary", "other", "deep", "flipped"],
)
def test_a_damaged_entry_is_a_miss_and_can_be_stored_again(tmp_path, damage):
    cache = Cache(tmp_path)
    cache.put(KEY, "unverified")
    [entry] = tmp_path.glob("*/*")
    entry.write_bytes(damage(entry.read_bytes()))
    assert cache.get(KEY) is None
    cache.put(KEY, "unverified")
    assert cache.get(KEY) == "unverified"


def test_a_cache_that_cannot_be_written_stores_nothing(tmp_path):
    (tmp_path / "file").touch()
    cache = Cache(tmp_path / "file")
    cache.put(KEY, "passed")
    assert cache.get(KEY) is None


def test_writers_of_one_file_never_show_half_of_it(tmp_path):
    path, texts = tmp_path / "file", [letter * 50_000 for letter in "abcd"]

    def write(text):
        write_atomically(path, text)
        return path.read_text()

    with ThreadPoolExecutor(4) as threads:
        assert set(threads.map(write, texts * 50)) <= set(texts)
    assert list(tmp_path.iterdir()) == [path]


def test_the_draft_of_a_killed_writer_is_used_up(tmp_path):
    (tmp_path / ".file.draft").write_text("half of an older text")
    write_atomically(tmp_path / "file", "new")
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("file", "new")]


def test_a_failed_write_leaves_no_draft(tmp_path):
    (tmp_path / "folder").mkdir()
    with pytest.raises(IsADirectoryError):
        write_atomically(tmp_path / "folder", "text")
    assert list(tmp_path.iterdir()) == [tmp_path / "folder"]
