"""The radial functions, and a layer of them."""

from dataclasses import dataclass, replace

import numpy as np

from surfrbf.core.arrays import Floats
from surfrbf.stats.models.metric.scaling import squared_distances

KERNELS = ("gaussian", "multiquadric", "inverse-multiquadric", "linear")
_LEAST_EXPONENT = -300.0  # Subnormal numbers are slow.


@dataclass(frozen=True)
class Layer:
    """With s the squared distance in widths: exp(−s/2), √(1 + s) or 1/√(1 + s). A linear layer passes points on."""

    kernel: str
    normalize: bool  # Divide each row of bases by its sum.
    centers: Floats  # (m, d)
    width: float
    shapes: Floats | None = None  # (m, 1, 1) or (m, d, d): each center's Σ⁻¹, in widths.

    def __post_init__(self) -> None:
        if self.kernel not in KERNELS or self.width <= 0:
            raise ValueError("the network has no valid kernel")

    def bases(self, points: Floats) -> Floats:
        """(n, m)"""
        return points if self.kernel == "linear" else self.of_squares(self.squares(points))

    def gram(self) -> Floats:
        """G₀: the plain bases at the centers."""
        return replace(self, normalize=False).bases(self.centers)

    def squares(self, points: Floats) -> Floats:
        """(n, m) values of s."""
        points, centers = points / self.width, self.centers / self.width
        if self.shapes is None:
            return squared_distances(points, centers)
        pulled = apply_shapes(self.shapes, centers)
        left = np.column_stack([products(points, self.shapes.shape[1]), points, np.ones(len(points))])
        right = np.column_stack([self.shapes.reshape(len(centers), -1), -2 * pulled, (pulled * centers).sum(axis=1)])
        return np.maximum(left @ right.T, 0)

    def of_squares(self, squares: Floats) -> Floats:
        """In place."""
        if self.kernel == "gaussian":
            if self.normalize:  # Far from every center, the ratio would be 0/0.
                squares -= squares.min(axis=1, keepdims=True)
            squares *= -0.5
            np.exp(np.maximum(squares, _LEAST_EXPONENT, out=squares), out=squares)
        else:
            squares += 1
            np.sqrt(squares, out=squares)
            if self.kernel == "inverse-multiquadric":
                np.reciprocal(squares, out=squares)
        if self.normalize:
            squares /= squares.sum(axis=1, keepdims=True)
        return squares

    def log_slopes(self, squares: Floats) -> Floats | float:
        """d log φ / ds"""
        return -0.5 if self.kernel == "gaussian" else (0.5 if self.kernel == "multiquadric" else -0.5) / (1 + squares)


def products(points: Floats, size: int) -> Floats:
    """(n, size²): what the entries of a size × size Σ⁻¹ multiply in xᵀΣ⁻¹x."""
    if size == 1:
        return np.square(points).sum(axis=1, keepdims=True)
    return (points[:, :, None] * points[:, None, :]).reshape(len(points), -1)


def apply_shapes(shapes: Floats, vectors: Floats) -> Floats:
    """(m, d): each center's Σ⁻¹ times its vector."""
    return shapes[:, 0] * vectors if shapes.shape[1] == 1 else (shapes @ vectors[:, :, None])[:, :, 0]
