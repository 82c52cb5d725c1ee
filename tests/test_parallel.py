import threading
from itertools import count, islice

import pytest

from diglot.runtime.parallel import locked_cached_property, map_with_prefetch
from diglot.runtime.sessions import RuntimeConfig


def test_prefetch_is_concurrent_ordered_and_bounded():
    barrier, numbers = threading.Barrier(2, timeout=10), count()

    def compute_square(number):
        if number < 6:
            barrier.wait()
        return number**2

    assert list(islice(map_with_prefetch(compute_square, numbers, 2), 6)) == [0, 1, 4, 9, 16, 25]
    assert next(numbers) <= 8


def test_prefetch_raises_exceptions_in_input_order():
    results = map_with_prefetch(lambda number: 1 / number, [1, 0, 2], 2)
    assert next(results) == 1
    with pytest.raises(ZeroDivisionError):
        next(results)


def test_locked_cached_property_is_computed_once():
    class Owner:
        @locked_cached_property
        def component(self):
            threading.Event().wait(0.05)
            return object()

    assert len(set(map_with_prefetch(lambda owner: owner.component, [Owner()] * 4, 4))) == 1


@pytest.mark.parametrize(
    ("core_count", "worker_count", "threads_per_worker"),
    [(1, 1, 1), (2, 2, 1), (4, 2, 2), (8, 4, 2), (16, 8, 2), (64, 8, 8)],
)
def test_worker_count_scales_with_cores_up_to_a_limit(core_count, worker_count, threads_per_worker):
    config = RuntimeConfig(core_count)
    assert (config.worker_count, config.per_worker.threads) == (worker_count, threads_per_worker)
