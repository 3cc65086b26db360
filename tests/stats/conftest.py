import os
import signal
import sys
from subprocess import CompletedProcess

import pytest
from places import SHARED

from surfrbf.cli.main import run


@pytest.fixture
def shared():
    """The folder of real tables and R's answers."""
    if not (SHARED / "stats").is_dir():
        pytest.skip("the shared tables are absent")
    return SHARED / "stats"


@pytest.fixture
def surfrbf(monkeypatch, capfd):
    """surfrbf(*words) runs the command line in this process, which spares the imports."""
    monkeypatch.setattr(signal, "signal", lambda *_: None)
    monkeypatch.setattr(os, "environ", os.environ.copy())

    def invoke(*words):
        monkeypatch.setattr(sys, "argv", ["surfrbf", *map(str, words)])
        with pytest.raises(SystemExit) as caught:
            run()
        out, err = capfd.readouterr()
        err = "".join(line for line in err.splitlines(keepends=True) if "compiling" not in line)
        return CompletedProcess(words, caught.value.code or 0, out, err)

    return invoke
