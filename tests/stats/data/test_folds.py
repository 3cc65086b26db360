import numpy as np
import pytest

from surfrbf import stats
from surfrbf.stats.data.folds import make_folds, originals, sample_rows
from surfrbf.stats.data.selection import Wanted, prepare
from surfrbf.stats.data.table import as_column, as_table

pytestmark = pytest.mark.quick


def dataset(x, y, classify=False):
    return prepare(as_table(x), "y", as_column(y, "y"), classify, Wanted())


def test_folds_part_the_rows_and_share_out_a_rare_class():
    data = dataset(np.random.default_rng(0).random((103, 2)), np.arange(103) < 10, classify=True)
    folds = make_folds(data)
    assert sorted(np.concatenate([held for _, held in folds])) == list(range(103))
    assert all(sorted([*kept, *held]) == list(range(103)) and data.response[held].sum() == 2 for kept, held in folds)
    assert data.response[sample_rows(data, 31)].sum() == 3


def test_three_rows_give_three_folds():
    assert [len(held) for _, held in make_folds(dataset(np.arange(3.0), np.arange(3.0)))] == [1, 1, 1]


def test_copies_stay_together_but_repeated_measurements_do_not():
    rng = np.random.default_rng(0)
    x, y = np.tile(rng.random((50, 2)), (2, 1)), rng.random(100)
    assert all(set(held % 50).isdisjoint(kept % 50) for kept, held in make_folds(dataset(x, np.tile(y[:50], 2))))
    assert list(originals(dataset(x, y))) == list(range(100))
    assert list(originals(dataset(x > 0.5, 1.0 * (x[:, 0] > 0.5)))) == list(range(100))


def rare_events(rows=5000):
    rng = np.random.default_rng(2)
    x = rng.integers(0, 4, (rows, 3)).astype(float)
    chance = 1 / (1 + np.exp(6 - x[:, 0] - x[:, 1] * (x[:, 2] > 1) / 2))
    return x, chance, 1.0 * (rng.random(rows) < chance)


@pytest.mark.parametrize("kind", ["RBF", "Kernel", "Tree"])
def test_rare_events_on_a_grid_are_not_taken_for_copies(kind):
    x, chance, y = rare_events()
    assert list(originals(dataset(x, y, classify=True))) == list(range(len(y)))
    shares = getattr(stats, f"{kind}Classifier")().fit(x, y).predict_proba(x)[:, 1]
    assert np.std(shares - chance) < 0.7 * chance.std()
