"""The options of the models that rest on a distance between rows."""

import click

scaling_option = click.option(
    "--scaling",
    type=click.Choice(["auto", "standard", "none"], case_sensitive=False),
    default="auto",
    help="Of the predictors: standardized and weighted by learned relevance, only standardized, or as they are."
    "  [default: auto]",
)
bandwidth_option = click.option(
    "--bandwidth",
    type=float,
    help="In standard deviations, or the data's units with --scaling none.  [default: by leave-one-out]",
)
