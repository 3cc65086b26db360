"""Makes the sample scan, data/sample.ply: range images of a painted teapot, in millimeters, without normals."""

import argparse
from pathlib import Path

import numpy as np
from scanning import GRAZING, beam_origins, view_directions, write_cloud
from shapes import REACH, SHAPES, Shape

SAMPLE = Path(__file__).resolve().parent.parent / "data" / "sample.ply"
MILLIMETERS = 100.0  # To a unit of the shape.
NOISE = 0.1  # Millimeters along the ray, as a standard deviation.
BEAMS = 134  # Across each image.
CREAM, BLUE, GOLD = np.array([[238, 230, 210], [36, 74, 146], [206, 158, 66]])


def range_image(shape: Shape, view: np.ndarray) -> np.ndarray:
    """The points that parallel beams hit. Each beam advances by its distance from the shape until that is nil."""
    points = 2 * REACH * beam_origins(view, BEAMS)
    for _ in range(120):
        points += shape.distance(points)[:, None] * view
        points = points[points @ view < REACH]
    points = points[np.abs(shape.distance(points)) < 1e-6]
    return points[shape.normals(points) @ view < GRAZING]


def glaze(points: np.ndarray) -> np.ndarray:
    """Cream, with a wavy blue band around the body and a gilded knob."""
    x, y, z = points.T
    band = (np.abs(z - 0.05 * np.sin(8 * np.arctan2(y, x))) < 0.12) & (np.hypot(x, y) < 0.68)
    return np.select([band[:, None], z[:, None] > 0.62], [BLUE, GOLD], CREAM)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", nargs="?", type=Path, default=SAMPLE)
    output = parser.parse_args().output
    rng, images, colors = np.random.default_rng(0), [], []
    for view in view_directions(rng):
        points = range_image(SHAPES["teapot"], view)
        images.append(MILLIMETERS * points + view * rng.normal(0, NOISE, (len(points), 1)))
        colors.append(glaze(points))
    write_cloud(output, np.vstack(images), colors=np.vstack(colors))


if __name__ == "__main__":
    main()
