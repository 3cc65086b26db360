"""The list of statistical models. It imports none of them, so that the command line starts at once."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Model:
    module: str  # Holds the estimators; relative to surfrbf.stats.models.
    estimators: tuple[str, ...]
    command: str  # `surfrbf stats COMMAND` is the `command` in surfrbf/cli/stats/COMMAND.py.
    multiclass: bool = False


MODELS = (
    Model("gam.estimators", ("GAMRegressor", "GAMClassifier"), "gam"),
    Model("spline.estimators", ("SplineRegressor", "SplineClassifier"), "spline"),
    Model("spline.curves", ("CurveRegressor",), "spline"),
    Model("rbf.estimators", ("RBFRegressor", "RBFClassifier"), "rbf", multiclass=True),
    Model("local.kernel", ("KernelRegressor", "KernelClassifier"), "kernel", multiclass=True),
    Model("local.knn", ("KNNRegressor", "KNNClassifier"), "knn", multiclass=True),
    Model("local.kde", ("KDEClassifier",), "kde", multiclass=True),
    Model("mars.estimators", ("MARSRegressor", "MARSClassifier"), "mars", multiclass=True),
    Model("tree.estimators", ("TreeRegressor", "TreeClassifier"), "tree", multiclass=True),
    Model("sparse.estimators", ("SparseRegressor", "SparseClassifier"), "sparse", multiclass=True),
)

ESTIMATORS = {name: model for model in MODELS for name in model.estimators}
