"""What a command shows while it runs: a spinner on a terminal, and in a log only what is worth keeping."""

import logging
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

import click


class _Handler(logging.Handler):
    """The library's stages go to the spinner, and its warnings to standard error, each once."""

    def __init__(self, show_stage: Callable[[str], object], show_line: Callable[[str], object]) -> None:
        super().__init__()
        self.show_stage, self.show_line, self.shown = show_stage, show_line, set[str]()

    def emit(self, record: logging.LogRecord) -> None:
        message = record.getMessage()
        if record.levelno < logging.WARNING:
            self.show_stage(message)
        elif message not in self.shown:
            self.shown.add(message)
            self.show_line(f"surfrbf: {message}")


@contextmanager
def progress(quiet: bool) -> Iterator[None]:
    with ExitStack() as stack:
        handler = _Handler(lambda _: None, lambda line: None if quiet else click.echo(line, err=True))
        if sys.stderr.isatty() and not quiet:
            from rich.console import Console

            console = Console(stderr=True, highlight=False)
            status = console.status("Reading", spinner="line" if console.options.ascii_only else "dots")
            handler = _Handler(stack.enter_context(status).update, console.out)
        log = logging.getLogger("surfrbf")
        log.setLevel(logging.INFO)
        log.addHandler(handler)
        stack.callback(log.removeHandler, handler)
        yield
