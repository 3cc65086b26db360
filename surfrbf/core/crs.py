"""What a file says about the system of its coordinates."""

import math
from dataclasses import dataclass

# The international foot and the US survey foot differ by two millionths, which distorts no shape.
_ALIKE_UNITS = 1e-5


@dataclass(frozen=True)
class CoordinateSystem:
    """A part that the file does not state is None.

    name : for people, with the EPSG code if there is one.
    horizontal, vertical : each as WKT.
    unit, height_unit : the meters in a unit of x and y, and in a unit of z.
    parameters : the GeoTIFF keys, with their values, of a projection that has neither a code nor WKT.
    is_geographic : whether x and y are angles.
    """

    name: str
    horizontal: str | None = None
    vertical: str | None = None
    unit: float | None = None
    height_unit: float | None = None
    parameters: tuple[tuple[int, float], ...] | None = None
    is_geographic: bool = False

    @property
    def height_scale(self) -> float:
        """What z is multiplied by to be in the unit of x and y."""
        if self.unit is None or self.height_unit is None:
            return 1.0
        return 1.0 if math.isclose(self.height_unit, self.unit, rel_tol=_ALIKE_UNITS) else self.height_unit / self.unit
