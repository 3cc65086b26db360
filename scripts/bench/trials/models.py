"""True surfaces for the trials: machined parts in millimeters and sites in meters, their sizes drawn at random."""

from contextvars import ContextVar
from functools import cache
from pathlib import Path

import numpy as np
from manifold3d import CrossSection, Manifold, OpType
from shapes import SHAPES

from bench.surfaces import Surface, read_surface, shape_surface

Rng = np.random.Generator
TAU = 2 * np.pi
STAND_INS = {"horse": "arms", "igea": "bodies", "rocker-arm": "ring", "fandisk": "mug"}  # Public models, and shapes.
MESHES: ContextVar[Path | None] = ContextVar("meshes", default=None)  # The folder of the public models.


def surface(*solids: Manifold) -> Surface:
    mesh = Manifold.batch_boolean(list(solids), OpType.Add).to_mesh64()
    return Surface(np.array(mesh.vert_properties[:, :3]), np.array(mesh.tri_verts, np.int32))


def box(x0: float, x1: float, y0: float, y1: float, z0: float, z1: float) -> Manifold:
    return Manifold.cube((x1 - x0, y1 - y0, z1 - z0)).translate((x0, y0, z0))


def rod(radius: float, height: float, at: tuple[float, float, float] = (0, 0, 0)) -> Manifold:
    return Manifold.cylinder(height, radius, radius, 96).translate(at)


def lattice(nodes: np.ndarray, wrap: bool = False) -> Surface:
    """The sheet through a (rows, columns, 3) grid; with `wrap`, its last column joins its first."""
    index = np.arange(nodes[..., 0].size).reshape(nodes.shape[:2])
    index = np.hstack([index, index[:, :1]]) if wrap else index
    a, b, c, d = index[:-1, :-1], index[1:, :-1], index[1:, 1:], index[:-1, 1:]
    return Surface(nodes.reshape(-1, 3), np.stack([a, b, c, a, c, d], axis=-1).reshape(-1, 3).astype(np.int32))


def figure(rng: Rng) -> Surface:
    """One of the public models, or else the shape that stands in for it, 150 across."""
    vertices, faces = _model(str(rng.choice(list(STAND_INS))), MESHES.get())
    return Surface((vertices - vertices.mean(axis=0)) * 150 / np.linalg.norm(np.ptp(vertices, axis=0)), faces)


@cache
def _model(name: str, folder: Path | None) -> Surface:
    return read_surface(folder / f"{name}.ply") if folder else shape_surface(SHAPES[STAND_INS[name]], grid=200)


def block(rng: Rng) -> Surface:
    """A stepped block on z = 0, with a pocket and two bores."""
    length, width, height = rng.uniform([75, 45, 8], [90, 55, 11])
    body = box(0, length, 0, width, 0, height) + box(0, rng.uniform(20, 30), 0, width, 0, rng.uniform(20, 30))
    for x in (42, 62):
        body -= rod(rng.uniform(5, 7), 40, (x, 13, -1))
    return surface(body - box(42, 68, 27, 39, height / 2, 40))


def carton(rng: Rng) -> Surface:
    return surface(Manifold.cube(tuple(rng.uniform(40, 100, 3))))


def bracket(rng: Rng, thickness: float) -> Surface:
    body = box(0, rng.uniform(70, 90), 0, 50, 0, thickness) + box(0, thickness, 0, 50, 0, rng.uniform(30, 45))
    return surface(body - rod(4, 9, (30, 25, -1)) - rod(4, 9, (58, 25, -1)))


def mug(rng: Rng) -> Surface:
    radius, height, wall = rng.uniform([38, 80, 3], [44, 95, 4])
    handle = CrossSection.circle(5, 32).translate((25, 0)).revolve(64).rotate((90, 0, 0))
    body = rod(radius, height) + handle.translate((radius + 2, 0, height / 2))
    return surface(body - rod(radius - wall, height, (0, 0, wall + 1)))


def gear(rng: Rng) -> Surface:
    teeth = int(rng.integers(12, 20))
    angle = np.linspace(0, TAU, 16 * teeth, endpoint=False)
    radius = 40 + 4 * np.clip(2 * np.sin(teeth * angle), -1, 1)
    outline = CrossSection([np.column_stack([radius * np.cos(angle), radius * np.sin(angle)])])
    return surface(outline.extrude(rng.uniform(10, 16)) - rod(12, 30, (0, 0, -1)))


def chair(rng: Rng) -> Surface:
    leg, seat = rng.uniform([5, 50], [7, 60])
    legs = [box(x, x + leg, y, y + leg, 0, 110 if y else 51) for x in (0, seat - leg) for y in (0, seat - leg)]
    return surface(*legs, box(0, seat, 0, seat, 50, 50 + leg), box(0, seat, seat - leg, seat, 90, 110))


def ring(rng: Rng) -> Surface:
    return surface(CrossSection.circle(rng.uniform(9, 12), 96).translate((rng.uniform(22, 28), 0)).revolve(192))


def blade(rng: Rng) -> tuple[Surface, np.ndarray]:
    """A twisted airfoil, and its nodes: 30 sections of 120, crowded at both edges as a CAD export has them."""
    span, angle = np.linspace(0, 300, 30)[:, None], np.linspace(0, TAU, 120, endpoint=False)
    x = (1 + np.cos(angle)) / 2
    half = rng.uniform(0.4, 0.7) * (0.2969 * x**0.5 - 0.126 * x - 0.3516 * x**2 + 0.2843 * x**3 - 0.1036 * x**4)
    section = 100 * (x - 0.4 + 1j * (0.2 * x * (1 - x) - np.sign(np.sin(angle)) * half)) * np.exp(0.0025j * span)
    nodes = np.stack(np.broadcast_arrays(section.real, section.imag, span), axis=-1)
    vertices, faces = lattice(nodes, wrap=True)
    top = np.arange(59)
    cap = np.vstack([np.column_stack([top, top + 1, 119 - top]), np.column_stack([top + 1, 118 - top, 119 - top])])
    cap = cap[(cap[:, 0] != cap[:, 1]) & (cap[:, 1] != cap[:, 2])]
    return Surface(vertices, np.vstack([faces, cap, cap[:, ::-1] + 29 * 120]).astype(np.int32)), vertices


def heap(rng: Rng) -> Surface:
    """A stockpile on z = 0: three overlapping cones."""
    cones = [(rng.uniform(9, 14), rng.uniform(-5, 5, 2)) for _ in range(3)]
    return surface(*(Manifold.cylinder(0.65 * r, r, 0.3, 128).translate((*at, 0)) for r, at in cones))


def room(rng: Rng, ceiling: bool = True) -> tuple[Surface, np.ndarray]:
    """A room with a cupboard, a table and an open door; and three places for a tripod."""
    length, width, height = rng.uniform([6, 4, 2.5], [7, 5, 3])
    shell = box(-1, length + 1, -1, width + 1, -1, height + (1 if ceiling else -0.1)) - box(
        0, length, 0, width, 0, height
    )
    legs = [box(x, x + 0.07, y, y + 0.07, -0.1, 0.73) for x in (2.22, 3.71) for y in (2.62, 3.31)]
    things = (
        box(2.2, 3.8, 2.6, 3.4, 0.7, 0.75),
        box(-0.1, 0.6, 0.5, 1.7, -0.1, 1.9),
        box(5.1, 7.5, 2.9, 2.95, -0.1, 2.05),
    )
    places = np.array([[1.4, 3, 1.5], [3.4, 1, 1.5], [4.8, 3.5, 1.5]]) + rng.uniform(-0.15, 0.15, (3, 3))
    return surface(shell, *legs, *things), places


def tunnel(rng: Rng) -> tuple[Surface, np.ndarray]:
    x, angle = np.meshgrid(np.linspace(0, 36, 361), np.linspace(0, TAU, 160, endpoint=False), indexing="ij")
    radius = 2.5 + sum(0.03 * np.sin(rng.uniform(0.5, 4) * x + rng.integers(1, 12) * angle + k) for k in range(12))
    nodes = np.stack([x, radius * np.cos(angle), np.maximum(radius * np.sin(angle), -1.6)], axis=-1)
    return lattice(nodes, wrap=True), np.array([[along, 0.3, 0] for along in (6, 18, 30)])


def street(rng: Rng) -> Surface:
    """Road, sidewalks, house fronts, parked cars and lamp posts, along x."""
    fronts = [box(x, x + 17, y, y + 10, -0.5, 12) for x in range(-58, 50, 20) for y in (9, -19)]
    cars = [box(x, x + 4.4, 3, 4.8, -0.1, 1.5) for x in np.array([-14, -6, 4, 12]) + rng.uniform(-1, 1, 4)]
    posts = [rod(0.12, 7, (x, -5.5, 0)) for x in np.array([-9, 0, 9]) + rng.uniform(-2, 2, 3)]
    ground = box(-60, 60, -20, 20, -1, 0), box(-60, 60, 5, 20, -1, 0.15), box(-60, 60, -20, -5, -1, 0.15)
    return surface(*ground, *fronts, *cars, *posts)


def town(rng: Rng) -> Surface:
    corners = [(x, y) for x in (8, 36, 64) for y in (8, 36, 64)]
    houses = [box(x, x + rng.uniform(12, 20), y, y + rng.uniform(12, 20), -0.5, rng.uniform(5, 18)) for x, y in corners]
    return surface(box(-40, 140, -40, 140, -1, 0), *houses)


def yard(rng: Rng) -> Surface:
    """Level ground with three poles, down to one as thick as the points are apart."""
    poles = [rod(radius, 4, (x, rng.uniform(3, 5), -0.1)) for x, radius in ((2, 0.1), (4, 0.05), (6, 0.025))]
    return surface(box(-4, 12, -4, 12, -1, 0), *poles)


def hills(rng: Rng, level: float = -np.inf) -> Surface:
    """Terrain of 1,000 m square, some 80 m high, with flat water wherever it would lie below `level`."""
    x, y = np.meshgrid(*[np.linspace(-500, 500, 401)] * 2, indexing="ij")
    z = 0.03 * y - 45 * np.exp(-(x**2 + y**2) / 130**2)
    for angle in rng.uniform(0, TAU) + np.arange(4) * TAU / 4:
        away = (x - 260 * np.cos(angle)) ** 2 + (y - 260 * np.sin(angle)) ** 2
        z += rng.uniform(25, 60) * np.exp(-away / rng.uniform(80, 130) ** 2)
    return lattice(np.stack([x, y, np.maximum(z, level)], axis=-1))


def bowl(rng: Rng) -> Surface:
    radius, wall = rng.uniform([50, 2.5], [60, 4])
    body = Manifold.sphere(radius, 128) + rod(0.4 * radius, 10, (0, 0, -radius - 2))
    return surface(body - Manifold.sphere(radius - wall, 128) - box(-99, 99, -99, 99, -0.1 * radius, 99))


def assortment(rng: Rng) -> Surface:
    """A ball, a can, a die and a washer, none touching another."""
    ball, can, die, washer = rng.uniform([15, 12, 8, 16], [22, 18, 14, 22])
    return surface(
        Manifold.sphere(ball, 96),
        rod(can, 40, (55, 0, -20)),
        Manifold.cube((die, die, die)).translate((0, 50, 0)),
        rod(washer, 6, (55, 55, 0)) - rod(washer / 2, 8, (55, 55, -1)),
    )


def casting(rng: Rng) -> Surface:
    """A block with a sealed chamber and a pore."""
    length, chamber, pore = rng.uniform([60, 10, 2.5], [70, 14, 4])
    hollows = Manifold.sphere(chamber, 96).translate((20, 20, 18)) + Manifold.sphere(pore, 48).translate((48, 14, 22))
    return surface(box(0, length, 0, 40, 0, 36) - hollows)


def bone(rng: Rng) -> Surface:
    """A shaft between two knobs, at a slant."""
    shaft, head, foot = rng.uniform([9, 15, 12], [11, 18, 15])
    knobs = Manifold.sphere(head, 64).translate((0, 0, 25)) + Manifold.sphere(foot, 64).translate((0, 0, -25))
    return surface((knobs + rod(shaft, 50, (0, 0, -25))).rotate((rng.uniform(10, 40), 0, 0)))


def pipes(rng: Rng) -> Surface:
    """Three pipes along x, before a wall at y = 0.6. Each turns up through an elbow."""
    runs = []
    for height, end in ((0.6, 2.4), (1.3, 1.6), (2.0, 0.8)):
        radius = rng.uniform(0.08, 0.16)
        elbow = CrossSection.circle(radius, 96).translate((0.4, 0)).revolve(96, 90).rotate((-90, 0, 0))
        level = rod(radius, 9.001).rotate((0, 90, 0)).translate((-9, 0, -0.4))
        runs.append((elbow + level + rod(radius, 5, (0.4, 0, -0.001))).translate((end - 0.4, 0, height + 0.4)))
    return surface(box(-10, 10, 0.6, 1, -3, 9), *runs)


def facade(rng: Rng) -> Surface:
    """A wall at y = 0, with a cornice and three floors of windows that return nothing."""
    width, height = rng.uniform([1, 1.3], [1.4, 1.7])
    wall = box(-7, 7, 0, 0.3, 0, 10) + box(-7, 7, -0.25, 0.1, 9.4, 9.7)
    for x in np.arange(-6, 6, 2.7):
        for z in (1, 4, 7):
            wall -= box(x, x + width, -1, 1, z, z + height)
    return surface(wall)


def corner(rng: Rng) -> Surface:
    """A carton and a ball on the floor, before a wall at x = 2.4."""
    side, radius = rng.uniform([0.3, 0.15], [0.45, 0.22])
    carton = box(0, side, 0, side, -0.1, side).rotate((0, 0, rng.uniform(20, 70))).translate((1.7, -0.6, 0))
    ball = Manifold.sphere(radius, 96).translate((1.6, 0.35, 0.95 * radius))
    return surface(box(-1, 3, -4, 4, -1, 0), box(2.4, 3, -4, 4, -1, 4), carton, ball)


def stairs(rng: Rng) -> tuple[Surface, np.ndarray]:
    """Ten steps up along x, beside a wall; and the places of a scanner that is carried up them."""
    tread, rise = rng.uniform([0.26, 0.16], [0.3, 0.19])
    steps = [box(k * tread, 10 * tread + 1, 0, 1.3, -0.1, (k + 1) * rise) for k in range(10)]
    walk = np.array([[k * tread, 0.6, max(k, 0) * rise + 1.4] for k in range(-3, 11, 2)])
    return surface(
        box(-1.2, 10 * tread + 1, 0, 1.3, -0.2, 0), box(-1.2, 10 * tread + 1, 1.2, 1.4, -0.2, 4), *steps
    ), walk


def quarry(rng: Rng) -> Surface:
    """A floor, a rough face along x that leans out over it in places, and the ground above."""
    x, up = np.meshgrid(np.linspace(0, 40, 201), np.linspace(-15, 30, 226), indexing="ij")
    z = np.logaddexp(0, up) - np.logaddexp(0, up - 15)
    ledges = rng.uniform(1.5, 2.5) * np.sin(TAU * z / 15) * np.sin(0.1 * x + rng.uniform(0, 1))
    rough = sum(0.1 * np.sin(rng.uniform(0.3, 1.5) * x + rng.uniform(0.3, 1.5) * up + k) for k in range(6))
    return lattice(np.stack([x, up - z + ledges + rough, z], axis=-1))


def orchard(rng: Rng) -> Surface:
    """Level ground with nine trees, each crown as its envelope."""
    trees = []
    for x, y in np.mgrid[6:30:9, 6:30:9].reshape(2, -1).T + rng.uniform(-1, 1, (9, 2)):
        crown = Manifold.sphere(rng.uniform(1.8, 2.6), 48).translate((x, y, 4.5))
        trees.append(crown + rod(0.2, 4, (x, y, -0.1)))
    return surface(box(-20, 50, -20, 50, -1, 0), *trees)
