"""The one objective of the orientation: the votes between clusters, plus a term for each piece of evidence.

Evidence is gathered on a subsample of the whole scan, however many tiles it has.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from surfrbf.cloud.orient.clusters import Graph, merge_clusters
from surfrbf.cloud.orient.visibility import visibilities
from surfrbf.cloud.samples import Drafted
from surfrbf.core.arrays import Floats, Indices, Singles
from surfrbf.space.tree import PointTree
from surfrbf.space.winding import Dipoles, make_dipoles


@dataclass(frozen=True)
class Problem:
    """graph, known : the votes between all clusters, and each one's evidence from rays and the file's normals.
    tree, samples : the subsample.
    counts : (n,) how many samples each of the subsample stands for.
    """

    graph: Graph
    known: Floats
    tree: PointTree
    samples: Drafted
    counts: Singles

    def solve(self, evidence: np.ndarray | None = None) -> Singles:
        """The sign of each cluster. `evidence` (n,) says that a vector points outside; a sure vote weighs 1."""
        if evidence is None and not self.known.any():
            return self._by_votes[0]
        further = 0 if evidence is None else np.bincount(self.samples.clusters, evidence * self.counts, len(self.known))
        return merge_clusters(self.graph.grounded(self.known + further))[0][1:]

    def vectors(self, signs: Singles) -> Singles:
        return self.samples.vectors * signs[self.samples.clusters, None]

    def of_pieces(self, signs: Singles) -> Singles:
        """For each cluster, the sign (n,) that its piece's samples have."""
        pieces, found = self._by_votes[1], np.ones(self.graph.nodes, np.float32)
        found[pieces[self.samples.clusters]] = signs
        return found[pieces]

    def dipoles(self, vectors: Singles) -> Dipoles:
        return make_dipoles(self.tree, vectors, self.areas)

    def seen_along(self, net: Singles, both: Singles, directions: Floats) -> Singles:
        """(n,) from -1 to 1: whether each vector faces the (d, 3) directions, by the (d, n) visibility from them."""
        cosines = directions.astype(np.float32) @ self.samples.vectors.T
        return np.einsum("dn,dn->n", cosines, net) / (np.einsum("dn,dn->n", np.abs(cosines), both) + 1)

    @cached_property
    def areas(self) -> Singles:
        return self.samples.areas * self.counts

    @cached_property
    def spacings(self) -> Singles:
        return self.samples.spacings * np.sqrt(self.counts)

    @cached_property
    def pieces(self) -> Indices:
        """(n,) the parts that the votes connect, numbered from 0."""
        return np.unique(self._by_votes[1][self.samples.clusters], return_inverse=True)[1].astype(np.int32)

    @cached_property
    def visibilities(self) -> Singles:
        depths = self.spacings + 3 * self.samples.noise
        return visibilities(
            self.tree.points, self.samples.vectors, np.maximum(self.spacings, np.sqrt(self.areas)), depths
        )

    @cached_property
    def _by_votes(self) -> tuple[Singles, Indices]:
        return merge_clusters(self.graph)
