"""Both stores hold the same arrays, and the executors give the same results in the same order."""

import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from surfrbf.compute.executor import Executor, ThreadExecutor
from surfrbf.compute.files import scratch_store
from surfrbf.compute.store import Store
from surfrbf.compute.tiling import Tiling

pytestmark = pytest.mark.quick

ROWS = np.random.default_rng(0).random((100, 3))


@pytest.fixture(params=["memory", "files"])
def store(request, tmp_path):
    with scratch_store(tmp_path) as files:
        yield files if request.param == "files" else Store()


@pytest.fixture(params=["serial", "threads"])
def executor(request):
    with ThreadPoolExecutor(3) as pool:
        yield ThreadExecutor(pool, 3) if request.param == "threads" else Executor()


@pytest.mark.parametrize("array", [ROWS, ROWS[:, 1], ROWS > 0.5, ROWS.astype(np.float32)[::-1], ROWS[:0]])
@pytest.mark.parametrize("cuts", [[], [0, 0, 1, 40, 40, 100]], ids=["one part", "many"])
def test_parts_are_joined(store, array, cuts):
    np.testing.assert_array_equal(store.joined(np.split(array, cuts)), array, strict=True)


def test_the_first_rows_set_the_type(store):
    singles = ROWS.astype(np.float32)
    joined = store.joined([np.empty((0, 3), int), singles[:10], ROWS[:0], ROWS[10:]])
    np.testing.assert_array_equal(joined, singles, strict=True)


def test_fractions_are_not_cut_to_whole_numbers(store):
    with pytest.raises(TypeError):
        store.joined([np.arange(3), ROWS[0]])


def test_a_table_says_where_its_rows_stand(store):
    table = store.table()
    assert table.add(a=ROWS[:10], b=None) == {"a": slice(0, 10)}
    assert table.add(a=ROWS[10:], b=ROWS[:5, 0]) == {"a": slice(10, 100), "b": slice(0, 5)}
    assert [table.count(name) for name in "abc"] == [100, 5, 0]
    np.testing.assert_equal(table.arrays(), {"a": ROWS, "b": ROWS[:5, 0]})


@pytest.mark.parametrize("first", [0, 30])
def test_an_array_is_extended_with_its_changes(store, first):
    array = store.joined([ROWS[:first].copy()])
    array *= 2
    np.testing.assert_array_equal(store.extended(array, 2 * ROWS[first:]), 2 * ROWS)


def test_running_sums_go_on_through_the_parts(store):
    def running(values):
        return np.vstack([np.zeros(3), np.cumsum(values, axis=0)])

    np.testing.assert_allclose(store.running_sums(map(running, np.split(ROWS, [1, 40]))), running(ROWS))


def test_files_go_away_and_their_arrays_stay_valid(tmp_path):
    with scratch_store(tmp_path) as store:
        discarded, kept = store.joined([ROWS]), store.joined([2 * ROWS])
        store.discard(discarded, None, ROWS)
        store.discard(store.joined([ROWS]))
        assert len(list(store.folder.iterdir())) == 2
    assert not list(tmp_path.iterdir())
    np.testing.assert_array_equal(kept - discarded, ROWS)


@pytest.mark.parametrize(("count", "weight"), [(0, 1), (30, 1), (31, 1), (1000, 1), (1000, 3), (1000, 0.1)])
def test_tiles_cover_the_rows_evenly(count, weight):
    tiles = Tiling(tile=30).tiles(count, weight)
    sizes = [rows.stop - rows.start for rows in tiles]
    assert [row for rows in tiles for row in range(count)[rows]] == list(range(count))
    assert weight * max(sizes) <= 30 and np.ptp(sizes) <= 1
    assert Tiling().tiles(count, weight) == [slice(0, count)]


def slow_square(number):
    time.sleep(0.001 * (-number % 3))  # Later jobs finish first.
    return number**2


def test_results_come_in_the_order_of_the_jobs(executor):
    tiling, jobs, squares = Tiling(executor=executor), [(number,) for number in range(20)], np.arange(20) ** 2
    assert list(tiling.map(slow_square, jobs)) == list(squares)
    assert list(tiling.map_small(slow_square, jobs, np.linspace(0, 1.5, 20))) == list(squares)
    assert list(tiling.map_small(slow_square, [], np.empty(0))) == []


def test_jobs_are_drawn_only_a_little_ahead_of_their_results(executor):
    numbers = iter(range(100))
    assert next(executor.map(slow_square, ((number,) for number in numbers))) == 0
    assert next(numbers) <= 4


def test_a_failed_job_raises_in_the_caller(executor):
    with pytest.raises(ZeroDivisionError):
        list(executor.map(divmod, [(1, 1), (1, 0), (1, 2)]))
