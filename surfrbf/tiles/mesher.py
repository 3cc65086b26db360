"""Meshes a surface region by region: `extract`, with the mesh left in patches on the shelf."""

import logging

import numpy as np

from surfrbf.cloud.samples import Samples
from surfrbf.core.arrays import Floats, Ints
from surfrbf.core.options import TRIANGLES_PER_POINT
from surfrbf.mesh.extract import coarsening, require_faces
from surfrbf.mesh.sizing import Sizing, make_sizing
from surfrbf.model.surface import Surface
from surfrbf.rbf.field import SUPPORT
from surfrbf.space.octree import balance, find_splits
from surfrbf.space.tree import box_sums
from surfrbf.tiles.patches import Kept, Pile, distances_to_patches, keep_supported
from surfrbf.tiles.regions import find_regions
from surfrbf.tiles.shelf import discard
from surfrbf.tiles.site import TiledSite
from surfrbf.tiles.window import Region, mesh_region

log = logging.getLogger(__name__)

_LAYING = 0.1  # Laying out bricks takes less than this share of the work of meshing them.
_STIRRED = 1.6  # A patch depends on the field within this many half-sides of its region's middle.


class TiledMesher:
    """Cells have the given `side`, or else follow the guide. With `samples`, false handles are sought."""

    patches: list[Kept]
    _splits: Ints
    _regions: list[Region]
    _shares: Floats

    def __init__(self, site: TiledSite, side: float | None, samples: Samples | None) -> None:
        self._site, self._side, self._samples = site, side, samples
        self._pile, self._pins = Pile(site), dict[int, Floats]()

    def remesh(self, surface: Surface, changed: Floats | None) -> None:
        log.info("Meshing")
        if changed is not None:
            self._mesh(surface, [at for at, region in enumerate(self._regions) if _stirred(region, changed)])
            return
        budget, scale = surface.guide.budget if self._side is None else np.inf, 1.0
        while True:
            self._lay_out(make_sizing(self._site, surface.field, surface.guide, self._side, scale))
            self._mesh(surface, list(range(len(self._regions))))
            if (triangles := sum(len(kept.patch.mesh.faces) for kept in self.patches)) <= budget:
                return
            scale *= coarsening(triangles, budget)

    def pins(self, samples: Samples) -> Floats:
        return np.vstack(list(self._pins.values()))

    def distances(self, points: Floats) -> Floats:
        return distances_to_patches(self._site, self.patches, points)

    def _lay_out(self, sizing: Sizing) -> None:
        """Find the regions, and all cells that the octree of bricks splits."""
        site = self._site
        crown, nodes, self._shares = find_regions(
            sizing.side, sizing.tree, sizing.amounts, TRIANGLES_PER_POINT * site.tile, sizing.too_coarse
        )
        counts = box_sums(sizing.tree, sizing.densities, crown.cubes[nodes, :3].copy(), crown.cubes[nodes, 3].copy())[
            :, 0
        ]
        self._regions = [
            Region(sizing.side, crown.cells[node], int(count) + 1) for node, count in zip(nodes, counts, strict=True)
        ]
        below = site.map_small(_splits_in, ((sizing, region.cell) for region in self._regions), _LAYING * self._shares)
        self._splits = site.joined([balance(np.vstack([crown.cells[crown.children >= 0], *below]))])
        discard(sizing.densities, sizing.amounts)
        self._pile.discard()
        self._pile, self._pins, self.patches = Pile(site), {}, []

    def _mesh(self, surface: Surface, chosen: list[int]) -> None:
        jobs = ((surface, self._splits, self._regions[at], self._samples) for at in chosen)
        for at, (patch, pins) in zip(
            chosen, self._site.map_small(mesh_region, jobs, self._shares[chosen]), strict=True
        ):
            self._pile.put(at, patch)
            self._pins[at] = pins
        patches = self._pile.patches()
        require_faces(len(patches))
        self.patches = keep_supported(patches, surface.guide.stride)


def _splits_in(sizing: Sizing, cell: Ints) -> Ints:
    return find_splits(sizing.side, sizing.too_coarse, cell)


def _stirred(region: Region, blocks: Floats) -> bool:
    cube = region.cube
    return bool((np.abs(blocks[:, :3] - cube[:3]).max(axis=1) < _STIRRED * cube[3] + SUPPORT * blocks[:, 3]).any())
