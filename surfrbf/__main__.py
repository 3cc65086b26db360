"""`python -m surfrbf`."""

from surfrbf.cli.main import run

run()
