"""Fewer triangles for the same surface, by quadric edge collapses (Garland and Heckbert 1997).

fast-simplification is ten times as fast as libigl, but may pinch a thin part, and can only hold a border still or
let it erode. So it goes as far as it soundly can, and libigl, which refuses such collapses, does any rest.
"""

import threading
from typing import NamedTuple

import fast_simplification
import numpy as np

from surfrbf.core.arrays import Floats, Indices, Ints, Singles
from surfrbf.core.geometry import Mesh
from surfrbf.core.options import FEWEST_FACES
from surfrbf.errors import OptionError
from surfrbf.mesh.query.vertex_normals import completed_normals, vertex_areas
from surfrbf.mesh.simplify.unfold import unfold
from surfrbf.mesh.topology.parts import keep_vertices, label_parts, on_border
from surfrbf.rbf.field import Field, evaluate
from surfrbf.space.neighbors import nearest
from surfrbf.space.ordering import index_points

# fast-simplification's thresholds are absolute. In the unit cube its first pass would take edges in any order, for
# twice the error; scaled by this much for each face that is wanted, the mesh meets them gradually.
_SCALE_PER_FACE = 0.2
_RETREAT = 3  # After an unsound result, it is asked for this many times the faces.
_FACES_PER_BORDER_VERTEX = 12  # With fewer, a border that is held still would take too large a share of them.
_FACES_PER_SEAM_VERTEX = 4  # Where the border must be held anyway, this leaves enough for the rest.
_AGREED = 0.5  # The gradient is a vertex's normal if it is within this cosine of that of its faces.
_one_at_a_time = threading.Lock()  # fast-simplification keeps its mesh in global variables.


class _Topology(NamedTuple):
    """A mesh is tangled if two faces run along an edge the same way, or lie back to back."""

    parts: int
    euler: int
    closed: bool
    tangled: bool


def simplify(mesh: Mesh, field: Field, max_faces: int) -> Mesh:
    """A mesh of the unit cube with at most `max_faces` and the same topology. Raises OptionError if none is found."""
    topology = _topology(mesh)
    result = _quickly(mesh, topology, max_faces, _FACES_PER_BORDER_VERTEX)
    if len(result.faces) > max_faces:
        result = _carefully(result, max_faces)
        if _topology(result) != topology:
            raise OptionError(f"{max_faces:,} faces could not keep this surface sound; allow more")
    if len(result.faces) > max_faces:
        raise OptionError(
            f"{max_faces:,} faces are too few to keep this surface's parts and holes; it takes {len(result.faces):,}"
        )
    result = unfold(result)
    return Mesh(result.vertices, result.faces, _normals(result, field))


def simplify_inside(mesh: Mesh, field: Field, max_faces: int, seams: Ints) -> Mesh:
    """A sound mesh in which the border vertices `seams` have not moved, as near to `max_faces` as that allows."""
    topology = _topology(mesh)
    result = _quickly(mesh, topology, max_faces, _FACES_PER_SEAM_VERTEX)
    if len(result.faces) > max(max_faces, _FACES_PER_SEAM_VERTEX * len(seams)):
        locked = rows_at(result.vertices, mesh.vertices[seams])
        further = _around_seams(result, locked, max(max_faces, _FACES_PER_SEAM_VERTEX * len(seams)))
        result = further if _topology(further) == topology else result
    return Mesh(result.vertices, result.faces, _normals(result, field))


def rows_at(vertices: Floats, positions: Floats) -> Ints:
    """The vertex nearest to each position."""
    tree, order = index_points(vertices)
    return order[nearest(tree, positions, 1)[0][:, 0]]


def _around_seams(mesh: Mesh, seams: Ints, max_faces: int) -> Mesh:
    """libigl has no locks, but never collapses an edge whose cost is NaN. So each border edge at a seam gets an ear
    whose tip is NaN. It also refuses a vertex where two borders touch, which therefore comes apart meanwhile.
    """
    import igl

    faces, births = igl.split_nonmanifold(mesh.faces.astype(np.int64))
    edges = igl.boundary_facets(faces)[0]
    edges = edges[np.isin(births[edges], seams).any(axis=1)]
    ears = np.column_stack([edges[:, ::-1], len(births) + np.arange(len(edges))])
    vertices = np.vstack([mesh.vertices[births], np.full((len(ears), 3), np.nan)])
    vertices, faces, _, kept = igl.qslim(vertices, np.vstack([faces, ears]).astype(np.int32), max_faces + len(ears))
    real = np.flatnonzero(kept < len(births))
    _, firsts, merged = np.unique(births[kept[real]], return_index=True, return_inverse=True)
    faces, _ = keep_vertices(np.ascontiguousarray(faces, np.int32), kept < len(births))
    return _as_mesh(vertices[real[firsts]], merged[faces])


def _quickly(mesh: Mesh, topology: _Topology | None, max_faces: int, per_border_vertex: int) -> Mesh:
    """A sound mesh with as few faces as the fast library allows, but no fewer than needed."""
    border = int(np.count_nonzero(on_border(mesh.faces, len(mesh.vertices))))
    wanted = max(max_faces, per_border_vertex * border, FEWEST_FACES)
    while wanted < len(mesh.faces):
        scale = _SCALE_PER_FACE * wanted
        with _one_at_a_time:
            vertices, faces = fast_simplification.simplify(
                scale * mesh.vertices, mesh.faces, target_count=wanted, preserve_border=True
            )
        if _topology(result := _as_mesh(vertices / scale, faces)) == topology:
            return result
        wanted *= _RETREAT
    return mesh


def _carefully(mesh: Mesh, max_faces: int) -> Mesh:
    import igl  # It brings SciPy with it.

    return _as_mesh(*igl.qslim(mesh.vertices, mesh.faces, max_faces)[:2])


def _as_mesh(vertices: Floats, faces: Indices | Ints) -> Mesh:
    return Mesh(np.ascontiguousarray(vertices, np.float64), np.ascontiguousarray(faces, np.int32))


def _topology(mesh: Mesh) -> _Topology | None:
    """None if it is no mesh at all."""
    faces, count = mesh.faces, len(mesh.vertices)
    if not len(faces) or not np.isfinite(mesh.vertices).all():
        return None
    tails, heads = faces.ravel().astype(np.int64), faces[:, [1, 2, 0]].ravel()
    # The lowest bit is the direction, so that an edge's two directions sort next to each other.
    keys = np.sort(np.minimum(tails, heads) << 32 | np.maximum(tails, heads) << 1 | (tails < heads))
    edges, border = 1 + int(np.count_nonzero(np.diff(keys >> 1))), on_border(faces, count)
    back_to_back = (np.bincount(tails, minlength=count) < 3) & ~border
    tangled = bool(back_to_back.any() or not np.diff(keys).all())
    return _Topology(int(label_parts(faces, count).max()) + 1, count - edges + len(faces), not border.any(), tangled)


def _normals(mesh: Mesh, field: Field) -> Singles:
    """A vertex of a coarse mesh may be too far from the surface for the gradient to mean anything."""
    normals, gradients = vertex_areas(mesh.vertices, mesh.faces)[0], evaluate(field, mesh.vertices)[:, 1:]
    slopes = np.linalg.norm(gradients, axis=1, keepdims=True)
    # On a border, a vertex's only faces may be slivers that stand on edge, so the gradient just has to face their way.
    least = np.where(on_border(mesh.faces, len(mesh.vertices)), 0, _AGREED)[:, None]
    agreed = np.sum(gradients * normals, axis=1, keepdims=True) > least * slopes
    return completed_normals(np.divide(gradients, slopes, out=normals, where=agreed), mesh.vertices, mesh.faces)
