"""A surface to and from a model file. The file holds plain quantities, and the trees are built again on loading."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from surfrbf.cloud.sorting import sort_cloud
from surfrbf.compute.tiling import Tiling
from surfrbf.core.arrays import Bytes, Flags, Ints
from surfrbf.core.geometry import Cloud
from surfrbf.core.options import in_units
from surfrbf.errors import InputError
from surfrbf.io.archive import read_archive, write_archive
from surfrbf.io.clouds import check_file
from surfrbf.mesh.colors import Palette
from surfrbf.mesh.extract.sizing import SizingField
from surfrbf.mesh.extract.trim import Outline, make_outline
from surfrbf.model.layout import LAYOUT, VERSION, VERSION_KEY, check_layout, require
from surfrbf.model.parts import SurfaceParts
from surfrbf.rbf.field import SUPPORT, Field, packed, spans_of
from surfrbf.space.frame import UNIT, Frame
from surfrbf.space.octree import DEEPEST, Octree, assemble
from surfrbf.space.ordering import index_points

Arrays = dict[str, np.ndarray]
_FEWEST_POINTS = 8  # Of an outline or a palette: more than any search for neighbors asks for.
_POINTS_PER_BLOCK = 4  # Packing a block takes as much memory as fitting so many points.
_BYTES_PER_POINT = 120  # Of a file. Loading so many takes the memory that a point of a scan keeps.
_LARGEST_TRIANGLE = 0.01  # In area: that of the coarsest cells. The mesher could meet no budget with less room.
_ROUNDING = 1e-12  # A block's middle, reached by another order of sums, differs by less.


def save_parts(surface: SurfaceParts, path: str | Path, tiling: Tiling) -> None:
    sizing, outline, palette = surface.sizing, surface.outline, surface.palette
    values: dict = {
        VERSION_KEY: 1,
        "corner": surface.frame.corner,
        "side": surface.frame.side,
        "diagonal": surface.diagonal,
        **_field_arrays(tiling, surface.field),
        "guide_points": tiling.gathered(len(sizing.sizes), lambda rows: sizing.tree.points[rows].astype(np.float32)),
        "guide_areas": sizing.areas,
        "guide_sizes": sizing.sizes,
        "guide_stride": sizing.stride,
        "guide_budget": sizing.budget,
        "resolution": in_units(surface.resolution, surface.diagonal, "resolution"),
        "max_faces": surface.max_faces,
    }
    remainders = tiling.gathered(
        len(sizing.sizes), lambda rows: sizing.tree.points[rows] - values["guide_points"][rows]
    )
    if remainders.any():
        values |= {VERSION_KEY: 2, "guide_remainders": remainders}
    if outline is not None:
        values |= {"outline_points": outline.tree.points, "outline_spacings": outline.spacings}
        openings = outline.openings if len(outline.openings) else None
        later = {"outline_fill": outline.fill, "outline_openings": openings, "outline_sag": outline.sag}
        if any(value is not None for value in later.values()):  # Otherwise a reader of version 1 gets the same mesh.
            values |= {VERSION_KEY: 2, **later}
    if surface.height_scale != 1:
        values |= {VERSION_KEY: VERSION, "height_scale": surface.height_scale}
    if palette is not None:
        values |= {"palette_points": palette.tree.points, "palette_colors": palette.colors}
    write_archive(
        path, {name: np.asarray(value, LAYOUT[name].kind) for name, value in values.items() if value is not None}
    )


def load_parts(path: str | Path, tiling: Tiling) -> SurfaceParts:
    try:
        check_file(Path(path))
        tiling.store.reserve(Path(path).stat().st_size // _BYTES_PER_POINT)
        return _surface(tiling, read_archive(Path(path), LAYOUT, tiling.store))
    except (InputError, OSError) as error:
        raise InputError(f"{path}: {(getattr(error, 'strerror', None) or '').lower() or error}") from error


def _surface(tiling: Tiling, arrays: Arrays) -> SurfaceParts:
    check_layout(arrays)
    return SurfaceParts(
        Frame(arrays["corner"], float(arrays["side"])),
        float(arrays["diagonal"]),
        _field(arrays),
        _sizing(tiling, arrays),
        _outline(tiling, arrays) if "outline_points" in arrays else None,
        Palette(*_indexed(tiling, arrays, "palette_points", "palette_colors")) if "palette_points" in arrays else None,
        float(arrays["resolution"]) if "resolution" in arrays else None,
        int(arrays["max_faces"]) if "max_faces" in arrays else None,
        float(arrays.get("height_scale", 1)),
    )


def _field_arrays(tiling: Tiling, field: Field) -> dict[str, object]:
    splits, blocks = _level_order(field.octree)

    def of_blocks(values: Callable[[Ints], np.ndarray]) -> np.ndarray:
        return tiling.gathered(len(blocks), lambda rows: values(blocks[rows]), _POINTS_PER_BLOCK)

    return {
        "support": SUPPORT,
        "root": field.octree.cubes[0],
        "splits": splits,
        "block_middles": of_blocks(lambda nodes: field.octree.cubes[nodes, :3]),
        "block_linear": of_blocks(lambda nodes: field.linear[nodes]),
        "block_counts": of_blocks(lambda nodes: np.diff(field.spans[nodes]).ravel().astype(np.uint16)),
        "centers": of_blocks(lambda nodes: packed(field.centers, field.spans[nodes])[0]),
    }


def _level_order(octree: Octree) -> tuple[Flags, Ints]:
    """Level by level: whether each node is split, and the nodes that are not."""
    splits, blocks = [], []
    nodes: np.ndarray = np.zeros(1, np.int32)
    while len(nodes):
        firsts = octree.children[nodes]
        splits.append(firsts >= 0)
        blocks.append(nodes[firsts < 0])
        nodes = (firsts[firsts >= 0, None] + np.arange(8, dtype=np.int32)).ravel()
    return np.concatenate(splits), np.concatenate(blocks)


def _field(arrays: Arrays) -> Field:
    require(arrays["support"] == SUPPORT, f"its blocks' support is not {SUPPORT}")
    octree = _octree(arrays)
    blocks = octree.children < 0
    linear, counts = np.zeros((len(blocks), 4), np.float32), np.zeros(len(blocks), np.int64)
    linear[blocks], counts[blocks] = arrays["block_linear"], arrays["block_counts"]
    require(counts.sum() == len(arrays["centers"]), "block_counts does not add up to the centers")
    return Field(octree, linear, spans_of(counts), arrays["centers"])


def _octree(arrays: Arrays) -> Octree:
    root, splits, middles = arrays["root"], arrays["splits"], arrays["block_middles"]
    require(_is_octree(splits) and len(splits) - splits.sum() == len(middles), "splits does not describe its blocks")
    require(np.all(np.abs(root[:3] - 0.5) + 0.5 <= root[3]), "root does not hold the scan")
    octree = assemble(2 * root[3], splits.astype(bool))
    octree.cubes[:, :3] += root[:3] - octree.cubes[0, :3]
    blocks = octree.children < 0
    require(np.abs(octree.cubes[blocks, :3] - middles).max() < _ROUNDING, "block_middles does not match splits")
    octree.cubes[blocks, :3] = middles  # To the last bit, so that the mesh is the same.
    return octree


def _is_octree(splits: Bytes) -> bool:
    """Whether each level has eight nodes for each split in the one above, and none is too deep."""
    start, stop = 0, 1
    for _ in range(DEEPEST + 1):
        start, stop = stop, stop + 8 * int(np.count_nonzero(splits[start:stop]))
    return start == stop == len(splits)


def _sizing(tiling: Tiling, arrays: Arrays) -> SizingField:
    if "guide_remainders" in arrays:
        arrays = arrays | {"guide_points": arrays["guide_points"] + arrays["guide_remainders"]}
    tree, areas, sizes = _indexed(tiling, arrays, "guide_points", "guide_areas", "guide_sizes", fewest=1)
    require(areas.sum(dtype=float) <= _LARGEST_TRIANGLE * arrays["guide_budget"], "guide_areas exceeds guide_budget")
    return SizingField(tree, areas, sizes, int(arrays["guide_stride"]), int(arrays["guide_budget"]))


def _outline(tiling: Tiling, arrays: Arrays) -> Outline:
    tree, spacings = _indexed(tiling, arrays, "outline_points", "outline_spacings")
    fill, sag = (float(arrays[name]) if name in arrays else None for name in ("outline_fill", "outline_sag"))
    return make_outline(tiling, tree, spacings, fill, arrays.get("outline_openings", np.empty((0, 3))), sag)


def _indexed(tiling: Tiling, arrays: Arrays, points: str, *columns: str, fewest: int = _FEWEST_POINTS) -> tuple:
    """A tree of the named points, and the named columns in its order."""
    require(len(arrays[points]) >= fewest, f"{points} is too short")
    if not tiling.is_whole:
        spots = tiling.gathered(len(arrays[points]), lambda rows: arrays[points][rows].astype(np.float64))
        cloud, tree = sort_cloud(tiling, Cloud(spots, attributes={name: arrays[name] for name in columns}), UNIT)
        require(len(tree.points) >= fewest, f"{points} is too short")
        return tree, *(cloud.attributes[name] for name in columns)
    tree, order = index_points(arrays[points].astype(np.float64, copy=False))
    return tree, *(arrays[name].take(order, axis=0) for name in columns)
