"""The stage between the fit and the mesh: it bridges the gaps, and says where a scene ends."""

import numpy as np

from surfrbf.cloud.outside.scene import is_terrain
from surfrbf.cloud.prepare import Prepared
from surfrbf.cloud.samples import Samples
from surfrbf.core.arrays import Singles, subsample
from surfrbf.core.options import Options
from surfrbf.gaps.bridges import cap_solid, span_scene
from surfrbf.gaps.finding import find_gaps
from surfrbf.gaps.rays import Rays
from surfrbf.gaps.refit import add_membranes
from surfrbf.gaps.skin import supported_spacings
from surfrbf.mesh.extract.sizing import SizingField, make_sizing_field
from surfrbf.mesh.extract.trim import Outline, make_outline
from surfrbf.rbf.fitting import Fitting
from surfrbf.space.neighbors import nearest
from surfrbf.space.tree import PointTree


def bridge(fitting: Fitting, prepared: Prepared, options: Options) -> tuple[SizingField, Outline | None]:
    """The fitting gains the membranes' samples. A solid has no outline."""
    scan, fitted, _, closed, viewpoints = prepared
    tiling, count = fitting.tiling, len(scan.tree.points)
    fill, accuracy = (scan.frame.unit_length(length, scan.diagonal) for length in (options.fill, options.accuracy))
    sizing = make_sizing_field(tiling, fitting.field, fitting.samples, count)
    gaps = find_gaps(tiling, fitting.field, sizing, fitting.samples, closed, bool(fill))
    rays = Rays(scan.tree.points, viewpoints) if viewpoints is not None and len(gaps.depths) else None
    sag = float(np.median(subsample(fitting.samples.spacings))) if not closed and is_terrain(fitted.points) else None
    if closed:
        bridges = cap_solid(tiling, gaps.triangles[gaps.unsupported], fitting.samples, rays)
    else:
        bridges = span_scene(fitting, gaps, rays, fill, sag)
    if add_membranes(fitting, bridges, fitted, accuracy):
        sizing = make_sizing_field(tiling, fitting.field, fitting.samples, count)
    tiling.store.discard(*gaps)
    if closed:
        return sizing, None
    # Every point supports the surface. Rounded ones were thinned although they leave no gaps, and count as denser.
    tree, share = fitting.targets.tree, 1 / 2 if scan.least_stride > 1 else 1
    jobs = ((fitting.samples, tree, rows, viewpoints is not None) for rows in tiling.tiles(len(tree.points)))
    spacings = tiling.store.joined(share * part for part in tiling.map(_spacings_at, jobs))
    return sizing, make_outline(tiling, tree, spacings, fill, bridges.openings, sag)


def _spacings_at(samples: Samples, tree: PointTree, rows: slice, has_rays: bool) -> Singles:
    is_thinned = len(tree.points) > len(samples.spacings)
    found = nearest(samples.dipoles.tree, tree.points[rows], 1)[0][:, 0] if is_thinned else rows
    return supported_spacings(samples, found, has_rays)
