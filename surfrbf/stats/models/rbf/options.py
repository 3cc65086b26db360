"""A network's options, checked against each other and against the size of the data."""

from dataclasses import dataclass, replace

from surfrbf.compute.memory import usable_memory
from surfrbf.errors import OptionError
from surfrbf.stats.core.checks import check_choice, check_number
from surfrbf.stats.models.metric.scaling import KINDS, WIDTH_RANGE
from surfrbf.stats.models.rbf.bases import KERNELS
from surfrbf.stats.models.rbf.training import STAGES

PLACEMENTS = ("all", "random", "kmeans", "greedy")
SOLVERS = ("regularized", "ridge", "svd", "exact")
USUAL_CENTERS = 1000
MOST_CENTERS = 10_000
_TRAINED_CENTERS, _ROWS_PER_TRAINED_CENTER = (8, 40), 12
_MOST_SHAPE_ENTRIES = 1_000_000
_SQUARES_HELD = {"exact": 1.5, "other": 9}  # Matrices of centers² numbers, at the peak.


@dataclass(frozen=True)
class NetworkOptions:
    """The parameters of the estimators. None leaves a choice to `settled` or to the data."""

    kernel: str | None
    normalize: bool
    centers: str | None
    n_centers: int | None
    width: float | None
    solver: str | None
    penalty: float | None
    rank: int | None
    train: str | None
    steps: int
    scaling: str
    seed: int

    def check(self) -> None:
        check_choice("kernel", self.kernel, (None, *KERNELS))
        check_choice("centers", self.centers, (None, *PLACEMENTS))
        check_choice("solver", self.solver, (None, *SOLVERS))
        check_choice("train", self.train, (None, *STAGES))
        check_choice("scaling", self.scaling, KINDS)
        check_number("width", self.width, *WIDTH_RANGE)
        check_number("lambda", self.penalty, 0)
        for name, value in (("n-centers", self.n_centers), ("rank", self.rank), ("steps", self.steps)):
            check_number(name, value, 1, whole=True)
        check_number("seed", self.seed, 0, 2**32 - 1, whole=True)
        solver, radial = self._solver(), self.normalize or self.centers or self.n_centers or self.width or self.train
        conflicts = {
            "the linear kernel has no centers or width, and its solver is ridge or svd": self.kernel == "linear"
            and (radial or solver not in ("ridge", "svd")),
            "rank is for the svd solver": self.rank and solver != "svd",
            "lambda is for the regularized and ridge solvers": self.penalty is not None and solver in ("svd", "exact"),
            "exact interpolation has a center at every point": solver == "exact"
            and (self.centers not in (None, "all") or self.n_centers),
            "give centers=all or n-centers, not both": self.centers == "all" and self.n_centers,
            "gradient training starts from the ridge solver": self.train and solver != "ridge",
        }
        for message, holds in conflicts.items():
            if holds:
                raise OptionError(message)

    def settled(self, distinct: int, dimensions: int) -> "NetworkOptions":
        """With a solver and centers, for this many distinct rows. Refuses what cannot fit in memory."""
        solver = self._solver()
        if self.kernel == "linear":
            return replace(self, solver=solver, scaling="standard" if self.scaling == "auto" else self.scaling)
        low, high = _TRAINED_CENTERS
        usual = min(max(distinct // _ROWS_PER_TRAINED_CENTER, low), high) if self.train else USUAL_CENTERS
        count = distinct if self.centers == "all" or solver == "exact" else min(self.n_centers or usual, distinct)
        _check_size(count, solver == "exact", everywhere=count == distinct)
        if self.train == "covariances" and count * dimensions**2 > _MOST_SHAPE_ENTRIES:
            raise OptionError(f"{count} covariances of {dimensions} columns are too many to train; use --train widths")
        centers = self.centers or ("all" if count == distinct else "kmeans" if self.train else "random")
        # A Gaussian interpolant of many points can be solved only so narrow that it sags between them.
        kernel = self.kernel or ("multiquadric" if solver == "exact" else "gaussian")
        return replace(self, kernel=kernel, solver=solver, centers=centers, n_centers=count)

    def _solver(self) -> str:
        ridge = self.kernel == "linear" or self.normalize or self.train
        return self.solver or ("svd" if self.rank else "ridge" if ridge else "regularized")


def _check_size(count: int, exact: bool, everywhere: bool) -> None:
    most = min(MOST_CENTERS, int((usable_memory() / (8 * _SQUARES_HELD["exact" if exact else "other"])) ** 0.5))
    if count > most:
        what = "exact interpolation" if exact else "a center at every point" if everywhere else f"{count:,} centers"
        other = "leave out --solver exact, or" if exact else "leave out --centers and --n-centers, or"
        raise OptionError(
            f"{what} would need a {count:,} × {count:,} matrix ({8 * count**2 / 1e9:.1f} GB), and the limit is "
            f"{most:,} centers; {other} use --centers greedy --n-centers {min(most, USUAL_CENTERS)}"
        )
