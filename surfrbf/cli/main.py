"""The `surfrbf` command: its subcommands, and how each kind of failure ends the process."""

import atexit
import gc
import os
import signal
import sys
from contextlib import suppress
from typing import NoReturn

import click

from surfrbf.cli.evaluate import evaluate
from surfrbf.cli.info import info
from surfrbf.cli.mesh import mesh
from surfrbf.cli.reconstruct import reconstruct
from surfrbf.cli.slice import slice_command
from surfrbf.cli.stats import stats
from surfrbf.cli.stats.gam import command as gam
from surfrbf.cli.streams import guarded_streams
from surfrbf.errors import AccuracyError, InputError, OptionError, OutputError, SurfrbfError

FAILED, BAD_USAGE, BAD_INPUT, BAD_OUTPUT, INACCURATE = 1, 2, 3, 4, 5
_STATUSES = {OptionError: BAD_USAGE, InputError: BAD_INPUT, OutputError: BAD_OUTPUT, AccuracyError: INACCURATE}
_SIGNALED = 128  # Plus the signal's number, as shells report it.


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(package_name="surfrbf")
def main() -> None:
    """Turn a scanner's point cloud into a mesh, with radial basis functions; or fit a statistical model to a table.

    \b
    Exit status: 0 done, 1 other failure, 2 bad options, 3 bad input, 4 output not written,
    5 accuracy missed, 130 interrupted.
    """


for command in (reconstruct, info, mesh, evaluate, slice_command, stats):
    main.add_command(command)
main.add_command(gam, "fit-gam")


def run() -> NoReturn:
    """Run the command line. Failures end in one line on standard error, and a status that says which kind."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # Its idle threads would spin on the cores that ours need.
    # In a virtual machine, fresh huge pages cost more than they save.
    os.environ.setdefault("NUMPY_MADVISE_HUGEPAGE", "0")
    gc.disable()  # Arrays are freed without it, and it would walk numba's modules again and again,
    atexit.register(gc.freeze)  # last of all on the way out.
    for ending in (signal.SIGTERM, getattr(signal, "SIGHUP", signal.SIGTERM)):
        if signal.getsignal(ending) != signal.SIG_IGN:  # As an exception, so that scratch files are removed.
            signal.signal(ending, _terminate)
    with guarded_streams():
        status, message = _outcome()
        if message is not None:
            click.echo(f"surfrbf: {' '.join(message.splitlines())}", err=True)
            gc.collect()  # The failure's frames may hold the last arrays that map scratch files.
    sys.exit(status)


class _Terminated(BaseException):
    """Holds the number of a signal."""


def _terminate(number: int, _: object) -> NoReturn:
    raise _Terminated(number)


def _outcome() -> tuple[int, str | None]:
    """Run the command. Returns its status, and the cause if it failed."""
    try:
        return main(standalone_mode=False, prog_name="surfrbf") or 0, None
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        return BAD_USAGE, None
    except click.ClickException as error:
        return BAD_USAGE, error.format_message()
    except click.Abort:
        return _SIGNALED + signal.SIGINT, "interrupted"
    except _Terminated as ending:
        return _SIGNALED + ending.args[0], "terminated"
    except SurfrbfError as error:
        return next((status for kind, status in _STATUSES.items() if isinstance(error, kind)), FAILED), str(error)
    except MemoryError:
        return FAILED, "out of memory"
    except OSError as error:  # Such as too many open files, or no address space for a map.
        cause = (error.strerror or str(error)).lower()
        return FAILED, f"{error.filename}: {cause}" if error.filename else cause


def launch() -> NoReturn:
    """Run the command line as a process of its own, and end it without freeing each module, which takes 50 ms."""
    status: list[int] = []

    def leave() -> None:
        for code in status:
            with suppress(OSError, ValueError):  # Python's own exit then reports it.
                for stream in filter(None, (sys.stdout, sys.stderr)):
                    stream.flush()
                os._exit(code)

    atexit.register(leave)  # It runs after all that is registered later.
    try:
        run()
    except SystemExit as ending:
        status.append(int(ending.code or 0))
        raise
