import numpy as np
import pytest

from surfrbf.errors import InputError
from surfrbf.io import read_cloud


@pytest.fixture(scope="session")
def saved(tmp_path_factory):
    """saved(name, content) writes text or bytes to a scratch file and gives its path."""
    folder = tmp_path_factory.mktemp("io")

    def save(name, content):
        path = folder / name
        path.unlink(missing_ok=True)  # A new file: an earlier failure's traceback may still map the old one.
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


@pytest.fixture(scope="session")
def refusal():
    """refusal(path) gives the cause with which the file is refused, having checked the message's form."""

    def cause(path, classes=None):
        with pytest.raises(InputError) as caught:
            read_cloud(path, classes)
        message = str(caught.value)
        assert message.startswith(f"{path}: ")
        assert len(message.splitlines()) == 1
        return message.removeprefix(f"{path}: ")

    return cause


@pytest.fixture
def scan():
    """Points at survey coordinates, their unit normals, and their colors."""
    random = np.random.default_rng(0)
    normals = random.normal(size=(40, 3))
    normals /= np.linalg.norm(normals, axis=1, keepdims=True)
    return normals + np.array([5e5, 6e6, 100]), normals.astype(np.float32), random.integers(0, 256, (40, 3), np.uint8)
