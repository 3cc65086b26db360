"""`python -m surfrbf`."""

from surfrbf.cli.main import launch

launch()
