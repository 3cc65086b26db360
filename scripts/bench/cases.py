"""The benchmark's recipes for damaging a surface the way real scans do."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Case:
    """Lengths are shares of the true surface's diagonal."""

    model: str  # The public test model behind the documented figures.
    points: int
    depth: int = 9  # The octree depth that a Poisson user would pick for this cloud.
    normals: bool = True
    noise: float = 0.0  # Standard deviation. Any normals are then estimated from the noisy points.
    outliers: float = 0.0  # A share of the points, spread through the bounding box.
    holes: int = 0
    uneven: bool = False  # The density falls 50-fold along the longest axis.
    scanned: bool = False  # 14 range images: occlusion, overlap, and noise along the ray.
    seed: int = 1


CASES = {
    "clean": Case("igea", 500_000),
    "noisy": Case("igea", 500_000, noise=1e-3),
    "sharp": Case("fandisk", 200_000, depth=8),
    "holes": Case("rocker-arm", 200_000, depth=8, holes=6),
    "uneven": Case("nefertiti", 500_000, uneven=True),
    "sparse": Case("horse", 10_000, depth=8),
    "scan": Case("horse", 500_000, normals=False, noise=3e-4, scanned=True),
    "outliers": Case("nefertiti", 500_000, normals=False, noise=3e-4, outliers=0.01),
    "large": Case("igea", 5_000_000, depth=10, noise=1e-4),
}
