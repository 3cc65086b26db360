"""The stage between the fit and the mesh: it bridges the gaps, and says where a scene ends."""

import numpy as np

from surfrbf.cloud.orient.known import are_rays
from surfrbf.cloud.samples import Samples
from surfrbf.cloud.sorting import Scan
from surfrbf.compute.tiling import Tiling
from surfrbf.core.arrays import Floats, Singles
from surfrbf.core.options import Options
from surfrbf.gaps.bridges import cap_solid, span_scene
from surfrbf.gaps.rays import Rays
from surfrbf.gaps.refit import add_membranes
from surfrbf.gaps.survey import find_gaps
from surfrbf.mesh.extract.sizing import SizingField, make_sizing_field
from surfrbf.mesh.extract.trim import Outline, make_outline
from surfrbf.rbf.fitting import Fitting
from surfrbf.space.tree import PointTree


def bridge(fitting: Fitting, scan: Scan, fitted: PointTree, options: Options) -> tuple[SizingField, Outline | None]:
    """The fitting, whose points have the tree `fitted`, gains the membranes' samples. A solid has no outline."""
    tiling, closed, count = fitting.tiling, fitting.targets.closed, len(scan.tree.points)
    fill, accuracy = (scan.frame.unit_length(length, scan.diagonal) for length in (options.fill, options.accuracy))
    sizing = make_sizing_field(tiling, fitting.field, fitting.samples, count)
    gaps = find_gaps(tiling, fitting.field, sizing, fitting.samples, closed)
    rays = _rays(scan, options) if len(gaps.depths) else None
    if closed:
        bridges = cap_solid(tiling, gaps.triangles[gaps.unsupported], fitting.samples, rays)
    else:
        bridges = span_scene(fitting, gaps, rays, fill)
    if add_membranes(fitting, bridges, fitted, accuracy):
        sizing = make_sizing_field(tiling, fitting.field, fitting.samples, count)
    tiling.store.discard(*gaps)
    return sizing, None if closed else _outline(tiling, fitting.samples, fill, bridges.openings)


def _outline(tiling: Tiling, samples: Samples, fill: float | None, openings: Floats) -> Outline:
    """Clutter counts as sparser by a spacing of its points, so that the surface around twigs and leaves can close."""

    def spacings(rows: slice) -> Singles:
        widened = 1 + samples.clutter[rows] / np.sqrt(samples.strides[rows])
        return (samples.spacings[rows] * widened).astype(np.float32)

    return make_outline(tiling, samples.dipoles.tree, tiling.gathered(len(samples.spacings), spacings), fill, openings)


def _rays(scan: Scan, options: Options) -> Rays | None:
    """None unless the points were seen from the viewpoints that are stated for them."""
    points, viewpoints = scan.tree.points, scan.cloud.viewpoints
    if options.viewpoint is not None:
        viewpoints = np.broadcast_to(scan.frame.to_unit(np.array([options.viewpoint], float)), points.shape)
    return Rays(points, viewpoints) if viewpoints is not None and are_rays(points, viewpoints) else None
