"""The files of the cache, with plain bytes in the place of code."""

import os
import resource
import shutil
import tempfile
from concurrent.futures import ThreadPoolExecutor

import platformdirs
import pytest

from surfrbf.compute import kernel_cache
from surfrbf.compute.kernel_cache import KernelStore

STORE, CODE = KernelStore("name", "identity"), bytes(range(100))


def replaced_by(make):
    return lambda path: (path.unlink(), make(path))


DAMAGES = {
    "empty": lambda path: path.write_bytes(b""),
    "truncated": lambda path: path.write_bytes(path.read_bytes()[:-1]),
    "extended": lambda path: path.write_bytes(path.read_bytes() + b"\0"),
    "garbage": lambda path: path.write_bytes(b"garbage" * 20),
    "folder": replaced_by(lambda path: (path / "inner").mkdir(parents=True)),
    "pipe": replaced_by(os.mkfifo),
    "link to itself": replaced_by(lambda path: path.symlink_to(path)),
    "link to its folder": replaced_by(lambda path: path.symlink_to(path.parent)),
    "cache deleted": lambda path: shutil.rmtree(path.parent),
}


@pytest.fixture
def entry(cache_folder):
    STORE.save("variant", CODE)
    [path] = cache_folder.iterdir()
    assert STORE.load("variant") == CODE
    return path


@pytest.mark.parametrize("damage", DAMAGES)
def test_damage_reads_as_missing_and_is_replaced(entry, damage):
    DAMAGES[damage](entry)
    assert STORE.load("variant") is None
    STORE.save("variant", CODE)
    assert STORE.load("variant") == CODE
    assert list(entry.parent.iterdir()) == [entry]


def test_a_flipped_bit_is_noticed_in_any_byte(entry):
    content = entry.read_bytes()
    for at, byte in enumerate(content):
        entry.write_bytes(content[:at] + bytes([byte ^ 1 << at % 8]) + content[at + 1 :])
        assert STORE.load("variant") is None


def test_a_sound_file_under_another_name_is_refused(entry):
    STORE.save("other", b"other code")
    [other] = set(entry.parent.iterdir()) - {entry}
    other.replace(entry)
    assert STORE.load("variant") is None


def test_a_full_disk_is_reported_once_and_leaves_the_old_entry(entry, caplog):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    large = 1 << 22  # More than pytest has captured, since the limit holds for its files too.
    resource.setrlimit(resource.RLIMIT_FSIZE, (large, limits[1]))
    try:
        STORE.save("variant", bytes(large))
        STORE.save("other", bytes(large))
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert caplog.messages == ["cannot keep compiled code (file too large), so the next run will be compiling again"]
    assert (list(entry.parent.iterdir()), STORE.load("variant")) == ([entry], CODE)


@pytest.fixture
def last_resort(cache_folder, tmp_path, monkeypatch):
    """The folder in the temporary one, with a file in the way of each of the others."""
    cache_folder.parent.touch()
    monkeypatch.setattr(platformdirs, "user_cache_path", lambda _: cache_folder)
    monkeypatch.setattr(kernel_cache, "_INSTALLATION", cache_folder)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    return tmp_path / f"surfrbf-{os.getuid()}"


def test_unwritable_folders_are_passed_over(last_resort):
    STORE.save("variant", CODE)
    assert (STORE.load("variant"), len(list(last_resort.iterdir()))) == (CODE, 1)


def test_a_temporary_folder_that_others_can_write_is_not_used(last_resort, caplog):
    last_resort.mkdir()
    last_resort.chmod(0o777)
    STORE.save("variant", CODE)
    assert (STORE.load("variant"), list(last_resort.iterdir())) == (None, [])
    assert "no writable folder" in caplog.text


def test_concurrent_writers_never_show_a_part_or_another_variant(cache_folder):
    def write_and_read(turn):
        variant = str(turn % 3)
        STORE.save(variant, variant.encode() * 50_000)
        return STORE.load(variant) == variant.encode() * 50_000

    with ThreadPoolExecutor(6) as pool:
        assert all(pool.map(write_and_read, range(120)))
    assert len(list(cache_folder.iterdir())) == 3
