"""A mesh from two sides, colored by its distance from the scan and marked where bridged; and a section of a solid."""

import logging
from dataclasses import replace
from itertools import product
from typing import NamedTuple

import numpy as np
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LinearSegmentedColormap, Normalize
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from surfrbf.compute.threads import using_threads
from surfrbf.core.arrays import Bytes, Flags, Floats, Ints, Singles, slices
from surfrbf.core.heights import scaled_heights
from surfrbf.draw.camera import choose_cut, choose_views
from surfrbf.draw.cut import cut_mesh
from surfrbf.draw.raster import rasterize
from surfrbf.io.figures import make_figure, set_plain_title
from surfrbf.mesh.query.support import find_bridged
from surfrbf.pipeline.stages import Reconstruction
from surfrbf.space.frame import bounds
from surfrbf.space.tree import morton_codes

log = logging.getLogger(__name__)

_SIDE, _PADDING = 700, 20  # Pixels: the longer side of a view, and the space around it.
_TITLE, _SCALE, _BAR = 40, 75, 14  # Pixels: the strips above and below the views, and the scale's bar.
_COLORS = LinearSegmentedColormap.from_list("gaps", ["#b9d3e6", "#cfdfe0", "#f7dc6f", "#ee8434", "#b35806"])
_BRIDGED, _SOLID, _CAVITY = (200, 40, 220), (200, 200, 200), (30, 120, 220)  # Far from the scale's colors.
_STROKE = 2  # Pixels to each side of a section's bridged outline.
_TOP_MEDIANS = 5  # The scale reaches at least this many median distances, so that mere spacing stays pale,
_TOP_SHARE = 0.995  # and covers this share of the pixels.
_LIGHT = np.array([-0.35, 0.45, 0.82])  # From the upper left, behind the viewer.
_AMBIENT = 0.25
_SUBSAMPLE = 100_000  # Vertices enough to choose the views by, and few enough to copy.


class _View(NamedTuple):
    """A picture's height and width; its pixels that see the mesh, and what they see there."""

    shape: tuple[int, int]
    pixels: Ints
    brightness: Floats
    bridged: Flags
    distances: Singles


class _Panel(NamedTuple):
    picture: Bytes
    caption: str = ""


def draw_preview(made: Reconstruction, name: str, threads: int | None = None) -> Figure:
    log.info("Drawing the preview")
    made = replace(made, **vars(made.isotropic))
    assert made.normals is not None
    frame, some = made.scan.frame, slice(None, None, 1 + len(made.vertices) // _SUBSAMPLE)
    turns = choose_views(frame.to_unit(made.vertices[some]), made.normals[some])
    with using_threads(threads) as pool:
        views = list(pool.map(lambda turn: _look(made, turn), turns))
        sections = [_section(made)] if made.report.watertight else []
    distances = np.concatenate([*(view.distances[~view.bridged] for view in views), [0]])
    median, most = np.quantile(distances, [0.5, _TOP_SHARE])
    scale = ScalarMappable(Normalize(0, frame.side * max(_TOP_MEDIANS * median, most)), _COLORS)
    legend = {f"bridged: {made.report.bridged:.1%} of the area": _BRIDGED}
    legend |= {"solid": _SOLID, "cavity": _CAVITY} if sections else {}
    panels = [_Panel(_colored(view, scale, frame.side)) for view in views]
    return _compose(panels + sections, scale, legend, f"{name}: {len(made.faces):,} triangles")


def _aim(made: Reconstruction, rotation: Floats, level: float | None = None) -> tuple[Floats, int, int]:
    """A camera in the scan's units that shows the whole mesh, and its picture's width and height.

    Its heights count from a `level` in the unit cube, or else from the farthest vertex.
    """
    frame, ranges = made.scan.frame, slices(len(made.vertices), _SUBSAMPLE)
    low, high = bounds(np.vstack([bounds(frame.to_unit(made.vertices[rows]) @ rotation.T) for rows in ranges]))
    zoom = (_SIDE - 1) / (high - low)[:2].max()
    width, height = (zoom * (high - low)[:2]).astype(int) + 1
    low[2] = low[2] if level is None else level
    return np.vstack([frame.from_unit(low @ rotation), rotation * (zoom / frame.side)]), width, height


def _spots(made: Reconstruction, camera: Floats, seen: Floats) -> Floats:
    """From (n, 3) columns, rows and heights to the unit cube."""
    frame = made.scan.frame
    return frame.to_unit(camera[:1]) + seen @ np.linalg.inv(frame.side * camera[1:]).T


def _look(made: Reconstruction, rotation: Floats) -> _View:
    assert made.normals is not None
    camera, width, height = _aim(made, rotation)
    raster = rasterize(made.vertices, made.faces, camera, width, height)
    rows, columns = np.nonzero(raster.faces >= 0)
    spots = _spots(made, camera, np.column_stack([columns, rows, raster.heights[rows, columns]]))
    order = np.argsort(morton_codes(spots))
    rows, columns = rows[order], columns[order]
    corners = made.normals.take(made.faces.take(raster.faces[rows, columns], axis=0), axis=0)
    facing = np.einsum("pk,pkc->pc", raster.shares[rows, columns], corners)
    lit = np.abs(facing @ (_LIGHT @ rotation)) / np.sqrt(np.einsum("pc,pc->p", facing, facing) + 1e-30)
    pixels = (height - 1 - rows) * width + columns
    return _View((height, width), pixels, _AMBIENT + (1 - _AMBIENT) * lit, *find_bridged(made.support, spots[order]))


def _colored(view: _View, scale: ScalarMappable, side: float) -> Bytes:
    picture = np.full((*view.shape, 3), 255, np.uint8)
    colors = scale.to_rgba(side * view.distances.astype(float), bytes=True)[:, :3]
    colors[view.bridged] = _BRIDGED
    picture.reshape(-1, 3)[view.pixels] = colors * np.minimum(view.brightness, 1)[:, None]
    return picture


def _section(made: Reconstruction) -> _Panel:
    frame = made.scan.frame
    rotation, middle = choose_cut(made, made.summary)
    camera, width, height = _aim(made, rotation, float(frame.to_unit(middle[None])[0] @ rotation[2]))
    cut, picture = cut_mesh(made, made.summary, camera, width, height), np.full((height, width, 3), 255, np.uint8)
    picture[cut.solid], picture[cut.cavity] = _SOLID, _CAVITY
    rows, columns = np.nonzero(cut.outline)
    bridged, _ = find_bridged(made.support, _spots(made, camera, np.column_stack([columns, rows, 0 * rows])))
    picture[rows, columns] = 0
    for up, right in product(range(-_STROKE, _STROKE + 1), repeat=2):
        picture[(rows[bridged] + up).clip(0, height - 1), (columns[bridged] + right).clip(0, width - 1)] = _BRIDGED
    axis, digits = int(np.abs(rotation[2]).argmax()), max(3 - int(np.log10(frame.side)), 0)
    at = scaled_heights(middle[None], 1 / made.surface.height_scale)[0, axis]
    return _Panel(picture[::-1], f"section at {'xyz'[axis]} = {round(at, digits) + 0.0:.12g}")


def _compose(panels: list[_Panel], scale: ScalarMappable, legend: dict[str, tuple], title: str) -> Figure:
    tallest, cell = max(len(panel.picture) for panel in panels), _SIDE + 2 * _PADDING
    width, height = cell * len(panels), _SCALE + tallest + _TITLE + _PADDING
    figure = make_figure(width, height)
    for at, (picture, caption) in enumerate(panels):
        bottom = _SCALE + _PADDING // 2 + (tallest - len(picture)) // 2
        figure.figimage(picture, at * cell + (cell - picture.shape[1]) // 2, bottom, origin="upper")
        figure.text((at + 0.5) / len(panels), (bottom + len(picture) + _PADDING // 2) / height, caption, ha="center")
    heading = figure.add_axes((0, 0, 1, 1 - _TITLE / height))
    heading.set_axis_off()
    set_plain_title(heading, title)
    bar = figure.add_axes((0.15, (_SCALE - _BAR) / height, 0.35, _BAR / height))
    figure.colorbar(scale, bar, orientation="horizontal", extend="max", label="distance to the nearest scanned point")
    swatches = [Patch(color=tuple(np.divide(color, 255)), label=label) for label, color in legend.items()]
    place = 0.75, (_SCALE - _BAR) / height
    figure.legend(handles=swatches, loc="center", bbox_to_anchor=place, ncols=len(swatches), frameon=False)
    return figure
