"""Each failure gives one line and its documented status, and leaves an old output as it was."""

import resource
import signal

import numpy as np
import pytest
from commands import run

BAD_USAGE, BAD_INPUT, BAD_OUTPUT = 2, 3, 4
TILED = "--memory-limit", "300MB", "--resolution", 0.005  # Too fine for memory.


def table(points):
    return "".join(f"{x} {y} {z}\n" for x, y, z in points).encode()


def ply(promised, held):
    header = f"ply\nformat binary_little_endian 1.0\nelement vertex {promised}\n"
    return (header + "".join(f"property float {axis}\n" for axis in "xyz") + "end_header\n").encode() + bytes(12 * held)


BAD_SCANS = {
    "missing.ply": (None, "no such file"),
    "empty.ply": (b"", "empty"),
    "truncated.ply": (ply(100, 40), "ends after 40"),
    "boastful.ply": (ply(10**12, 40), "1,000,000,000,000"),
    "picture.ply": (b"\x89PNG\r\n\x1a\n" + bytes(99), "PLY"),
    "letter.docx": (b"PK", "not a known type"),
    "nan.xyz": (table(np.full((50, 3), np.nan)), "finite"),
    "line.xyz": (table(np.outer(range(99), [1, 2, 3])), "collinear"),
    "three.xyz": (table(np.eye(3)), "too few"),
    "same.xyz": (table(np.ones((99, 3))), "distinct"),
}


@pytest.mark.parametrize("way", ["", "--memory-limit 1GB"], ids=["whole", "tiled"])
@pytest.mark.parametrize("name", BAD_SCANS)
def test_bad_scan(surfrbf, failure, small_tiles, tmp_path_factory, old, name, way):
    scan, (content, cause) = tmp_path_factory.mktemp("bad") / name, BAD_SCANS[name]
    if content is not None:
        scan.write_bytes(content)
    done = surfrbf("reconstruct", scan, "-o", old, "--json", *way.split())
    failure(done, BAD_INPUT, scan)
    assert cause in done.stderr.replace(str(scan), "")


def test_only_the_bad_one_of_several_scans_is_named(surfrbf, failure, ring, old):
    done = surfrbf("reconstruct", ring, ring.with_name("missing.ply"), "-o", old)
    failure(done, BAD_INPUT, "missing.ply")
    assert ring.name not in done.stderr


def test_info_on_a_bad_scan(surfrbf, failure, old):
    failure(surfrbf("info", old, "--json"), BAD_INPUT, old)


@pytest.mark.parametrize(
    "words",
    [
        *("--accuracy 0", "--accuracy tight", "--accuracy nan", "--resolution -1", "--resolution inf"),
        *("--resolution %", "--smoothing -1", "--smoothing nan", "--smoothing lots", "--threads 0", "--threads 1.5"),
        *("--viewpoint 0 0", "--viewpoint 0 0 nan", "--classes trees", "--classes 256", "--depth 9"),
    ],
)
def test_bad_option_is_refused_before_reading(surfrbf, failure, old, words):
    done = surfrbf("reconstruct", old.with_name("missing.ply"), "-o", old, *words.split())
    failure(done, BAD_USAGE, words.split()[0].removeprefix("--"))


@pytest.mark.parametrize("size", ["plenty", "-1GB", "1GB2", "nan", "100MB", "4"])
def test_bad_memory_limit(surfrbf, failure, old, size):
    failure(surfrbf("reconstruct", "missing.ply", "-o", old, f"--memory-limit={size}"), BAD_USAGE, "memory limit", size)


def test_bad_scratch_folder(surfrbf, failure, ring, old):
    failure(surfrbf("reconstruct", ring, "-o", old, "--scratch", old.parent / "none"), BAD_OUTPUT, "none", "folder")


def test_missing_arguments(surfrbf, failure, ring, old):
    failure(surfrbf("reconstruct", ring), BAD_USAGE, "--output")
    failure(surfrbf("reconstruct", "-o", old), BAD_USAGE, "SCAN")


def test_resolution_beyond_memory(surfrbf, failure, ring, old):
    failure(surfrbf("reconstruct", ring, "-o", old, "--resolution", 1e-7), BAD_USAGE, "memory", "or more")


@pytest.mark.parametrize(
    ("name", "cause"), [("no/a.ply", "does not exist"), ("a.fbx", ".glb"), (".", "folder"), ("old.ply", "the input")]
)
def test_bad_output_is_refused_before_reading(surfrbf, failure, old, name, cause):
    failure(surfrbf("reconstruct", old, "-o", old.parent / name), BAD_OUTPUT, old.parent / name, cause)


@pytest.fixture
def compiled(surfrbf, ring, tmp_path_factory):
    """Fills the cache of kernels, for a process that must not stop to compile them."""
    surfrbf("reconstruct", ring, "-o", tmp_path_factory.mktemp("warm") / "mesh.ply", "--resolution", 0.1)


def small_disk():
    resource.setrlimit(resource.RLIMIT_FSIZE, (40_000, 40_000))


def test_no_room_for_the_output(failure, compiled, ring, old):
    failure(run("surfrbf", "reconstruct", ring, "-o", old, "-q", preexec_fn=small_disk), BAD_OUTPUT, old, "too large")


def test_no_room_for_the_tiles(failure, ring, old):
    done = run("surfrbf", "reconstruct", ring, "-o", old, "-q", *TILED, preexec_fn=small_disk)
    failure(done, BAD_OUTPUT, old.parent, "scratch", "too large")


# The real command, which signals itself at an event: an output about to replace the old one, or a tile being opened.
SIGNALED = """
import signal, sys
from surfrbf.cli.main import run
signal.signal(signal.SIGINT, signal.default_int_handler)
number, name, wanted = int(sys.argv.pop()), sys.argv.pop(), [sys.argv.pop()]
def hook(event, details):
    if event in wanted and name in str(details):
        wanted.clear()
        signal.raise_signal(number)
sys.addaudithook(hook)
run()
"""
SIGNALS = {signal.SIGINT: "interrupted", signal.SIGTERM: "terminated", signal.SIGHUP: "terminated"}


@pytest.mark.parametrize("number", SIGNALS)
@pytest.mark.parametrize("moment", [("os.rename", "old.ply"), (*TILED, "open", "/3'")], ids=["writing", "tiles"])
def test_signal(failure, ring, old, number, moment):
    done = run("python", "-c", SIGNALED, "reconstruct", ring, "-o", old, "-q", *moment, int(number))
    failure(done, 128 + number, SIGNALS[number])
