"""What the input itself says about each normal's side: the ray that met the point, or else the file's normal."""

import numpy as np

from surfrbf.cloud.neighborhoods import Neighborhoods
from surfrbf.cloud.orient.visibility import hidden_from
from surfrbf.cloud.orient.votes import RANKS
from surfrbf.core.arrays import Flags, Floats, Singles, subsample
from surfrbf.space.vectors import dots, units

_CONFLICT = -0.7  # A vote this low means two normals on one sheet point to opposite sides.
_RARE = 2e-5  # Knife edges cause this share of conflicts among correct normals.
_NEARLY_ALL = 0.998  # If this share of the given normals holds, the fit can do without the rest.
_COMMON = 0.1  # With this share of conflicts, the given sides are arbitrary.
_OF_FILE, _OF_RAY = 0.45, 1.5  # Squared, on an edge: neighbors can outvote a stray flipped normal, but never a ray.
GRAZING = 0.15  # A normal with a smaller cosine to a ray may point either way.
GUESS = 1e-3  # The weight of weak evidence: it turns a piece as a whole, and parts one only where the votes are faint.
_MOST_HIDDEN = 0.25  # One scan hides a few of its points along its silhouettes; merged scans hide half or more.


def known_sides(
    cloud: Neighborhoods, vectors: Singles, believed: Flags, votes: Singles, viewpoints: Floats | None
) -> tuple[Singles, Singles, bool]:
    """(n,) the evidence that each vector points outside; (n,) the trust in it beside its neighbors'; and whether the
    file settles them all. A file's normals only turn a piece as a whole: merged files may each have their own outside.
    """
    trusts, settled = np.zeros(len(vectors), np.float32), False
    if believed.any():
        some = subsample(np.flatnonzero(believed))
        among_given = votes[some][believed[cloud.neighbors[some][:, RANKS]]]
        if np.count_nonzero(among_given < _CONFLICT) < _COMMON * len(among_given):
            trusts[believed] = _OF_FILE
            settled = bool(believed.mean() > _NEARLY_ALL and np.count_nonzero(votes < _CONFLICT) < _RARE * votes.size)
    if viewpoints is None:
        return np.float32(GUESS) * trusts, trusts, settled
    rays = np.float32(_OF_RAY) * np.nan_to_num(facing(vectors, viewpoints - cloud.tree.points))
    return np.where(rays == 0, np.float32(GUESS) * trusts, rays), np.where(rays == 0, trusts, rays), False


def facing(vectors: Singles, ways: Floats) -> Singles:
    """(n,) 1 where a vector plainly faces along its way, -1 where it faces away, and less where it is edge on."""
    cosines = dots(vectors, units(ways)) / GRAZING
    return np.clip(cosines * np.abs(cosines), -1, 1).astype(np.float32)


def are_rays(points: Floats, viewpoints: Floats) -> bool:
    """Whether each point was seen from its viewpoint. A merged cloud may state one position for all."""
    points, viewpoints = subsample(points), subsample(viewpoints)
    stated = viewpoints[np.isfinite(viewpoints).all(axis=1)]
    if not len(stated):
        return False
    viewpoint = stated[len(stated) // 2]
    return bool(hidden_from(points[(viewpoints == viewpoint).all(axis=1)], viewpoint, rays=3).mean() < _MOST_HIDDEN)
