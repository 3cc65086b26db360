"""A mesh from two sides, shaded, and colored by its distance from the scan."""

import logging
from typing import NamedTuple

import numpy as np
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LinearSegmentedColormap, Normalize
from matplotlib.figure import Figure

from surfrbf.cloud.sorting import Scan
from surfrbf.compute.threads import using_threads
from surfrbf.core.arrays import Bytes, Floats, Ints, Singles, slices
from surfrbf.core.geometry import Mesh
from surfrbf.draw.camera import choose_views
from surfrbf.draw.raster import rasterize
from surfrbf.io.figures import make_figure, set_plain_title
from surfrbf.space.frame import bounds
from surfrbf.space.neighbors import nearest
from surfrbf.space.tree import morton_codes

log = logging.getLogger(__name__)

_SIDE, _PADDING = 700, 20  # Pixels: the longer side of a view, and the space around it.
_TITLE, _SCALE, _BAR = 40, 75, 14  # Pixels: the strips above and below the views, and the scale's bar.
_COLORS = LinearSegmentedColormap.from_list("gaps", ["#b9d3e6", "#cfdfe0", "#f7dc6f", "#ee8434", "#b3122b"])
_TOP_MEDIANS = 5  # The scale reaches at least this many median distances, so that mere spacing stays pale,
_TOP_SHARE = 0.995  # and covers this share of the pixels.
_LIGHT = np.array([-0.35, 0.45, 0.82])  # From the upper left, behind the viewer.
_AMBIENT = 0.25
_SUBSAMPLE = 100_000  # Vertices enough to choose the views by, and few enough to copy.


class _View(NamedTuple):
    """A picture's height and width; its pixels that see the mesh, with their brightness and distance from the scan."""

    shape: tuple[int, int]
    pixels: Ints
    brightness: Floats
    distances: Singles


def draw_preview(mesh: Mesh, scan: Scan, name: str, threads: int | None = None) -> Figure:
    """The mesh is in the scan's units, and has normals."""
    log.info("Drawing the preview")
    assert mesh.normals is not None
    some = slice(None, None, 1 + len(mesh.vertices) // _SUBSAMPLE)
    turns, normals = choose_views(scan.frame.to_unit(mesh.vertices[some]), mesh.normals[some]), mesh.normals
    with using_threads(threads) as pool:
        views = list(pool.map(lambda turn: _look(mesh, normals, scan, turn), turns))
    median, most = np.quantile(np.concatenate([*(view.distances for view in views), [0]]), [0.5, _TOP_SHARE])
    scale = ScalarMappable(Normalize(0, scan.frame.side * max(_TOP_MEDIANS * median, most)), _COLORS)
    pictures = [_colored(view, scale, scan.frame.side) for view in views]
    return _compose(pictures, scale, f"{name}: {len(mesh.faces):,} triangles")


def _look(mesh: Mesh, normals: Singles, scan: Scan, rotation: Floats) -> _View:
    ranges = slices(len(mesh.vertices), _SUBSAMPLE)
    low, high = bounds(np.vstack([bounds(scan.frame.to_unit(mesh.vertices[rows]) @ rotation.T) for rows in ranges]))
    zoom = (_SIDE - 1) / (high - low)[:2].max()
    width, height = (zoom * (high - low)[:2]).astype(int) + 1
    camera = np.vstack([scan.frame.from_unit(low @ rotation), rotation * (zoom / scan.frame.side)])
    raster = rasterize(mesh.vertices, mesh.faces, camera, width, height)
    rows, columns = np.nonzero(raster.faces >= 0)
    spots = (np.column_stack([columns, rows, raster.heights[rows, columns]]) / zoom + low) @ rotation
    order = np.argsort(morton_codes(spots))
    rows, columns = rows[order], columns[order]
    corners = normals.take(mesh.faces.take(raster.faces[rows, columns], axis=0), axis=0)
    facing = np.einsum("pk,pkc->pc", raster.shares[rows, columns], corners)
    lit = np.abs(facing @ (_LIGHT @ rotation)) / np.sqrt(np.einsum("pc,pc->p", facing, facing) + 1e-30)
    pixels = (height - 1 - rows) * width + columns
    return _View((height, width), pixels, _AMBIENT + (1 - _AMBIENT) * lit, nearest(scan.tree, spots[order], 1)[1])


def _colored(view: _View, scale: ScalarMappable, side: float) -> Bytes:
    picture = np.full((*view.shape, 3), 255, np.uint8)
    colors = scale.to_rgba(side * view.distances.astype(float), bytes=True)[:, :3]
    picture.reshape(-1, 3)[view.pixels] = colors * np.minimum(view.brightness, 1)[:, None]
    return picture


def _compose(pictures: list[Bytes], scale: ScalarMappable, title: str) -> Figure:
    tallest, cell = max(len(picture) for picture in pictures), _SIDE + 2 * _PADDING
    width, height = cell * len(pictures), _SCALE + tallest + _TITLE + _PADDING
    figure = make_figure(width, height)
    for at, picture in enumerate(pictures):
        left, bottom = (
            at * cell + (cell - picture.shape[1]) // 2,
            _SCALE + _PADDING // 2 + (tallest - len(picture)) // 2,
        )
        figure.figimage(picture, left, bottom, origin="upper")
    heading = figure.add_axes((0, 0, 1, 1 - _TITLE / height))
    heading.set_axis_off()
    set_plain_title(heading, title)
    bar = figure.add_axes((0.3, (_SCALE - _BAR) / height, 0.4, _BAR / height))
    figure.colorbar(scale, bar, orientation="horizontal", extend="max", label="distance to the nearest scanned point")
    return figure
