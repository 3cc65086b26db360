"""`surfrbf stats`: one module for each model, loaded when it is asked for."""

from importlib import import_module

import click

from surfrbf.stats.core.registry import MODELS


class _Models(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [*dict.fromkeys(model.command for model in MODELS), "predict"]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return import_module(f"{__name__}.{cmd_name}").command if cmd_name in self.list_commands(ctx) else None


@click.group(cls=_Models)
def stats() -> None:
    """Fit statistical models to a table, and predict from them."""
