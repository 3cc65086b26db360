"""`surfrbf info`."""

import json
from pathlib import Path

import click

from surfrbf.cli.common import FILE, classes_option, json_option


@click.command()
@click.argument("scan", type=FILE)
@classes_option
@json_option
def info(scan: Path, classes: list[int] | None, as_json: bool) -> None:
    """Describe a point cloud: its size, its box, its coordinate system, and what it holds besides positions."""
    from surfrbf.io.choice import Choice
    from surfrbf.io.clouds import read_as_stored
    from surfrbf.space.frame import bounds, finite_rows

    cloud = read_as_stored(scan, Choice(classes, with_noise=True))
    _, points = finite_rows(cloud.points)
    low, high = bounds(points)
    facts = {
        "points": len(points),
        "invalid": len(cloud.points) - len(points),
        "bbox_min": low.tolist(),
        "bbox_max": high.tolist(),
        "normals": cloud.normals is not None,
        "colors": cloud.colors is not None,
        "viewpoints": cloud.viewpoints is not None,
        "crs": cloud.crs.name if cloud.crs else None,
    }
    click.echo(json.dumps(facts) if as_json else "\n".join(f"{key:11} {_text(value)}" for key, value in facts.items()))


def _text(value: object) -> str:
    if value is None or isinstance(value, str):
        return value or "not stated"
    if isinstance(value, list):
        return "  ".join(f"{number:.10g}" for number in value)
    return ("no", "yes")[value] if isinstance(value, bool) else f"{value:,}"
