"""An ordered thread-pool map and a thread-safe cached property."""

import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cached_property
from typing import TYPE_CHECKING

_LOAD_LOCK = threading.RLock()


def map_with_prefetch[T, R](
    function: Callable[[T], R], items: Iterable[T], worker_count: int
) -> Generator[R]:
    """Yield `function(item)` in order, reading at most `worker_count` items ahead.

    `Executor.map` fills its buffer first, which delays a result if `items` is slow.
    """
    executor = ThreadPoolExecutor(worker_count)
    futures: deque[Future[R]] = deque()
    try:
        for item in items:
            futures.append(executor.submit(function, item))
            while futures and (futures[0].done() or len(futures) > worker_count):
                yield futures.popleft().result()
        while futures:
            yield futures.popleft().result()
    finally:
        executor.shutdown(wait=False, cancel_futures=True)


class locked_cached_property[T](cached_property[T]):  # noqa: N801
    """A `cached_property` that one thread computes while the others block."""

    if not TYPE_CHECKING:  # type checkers use the inherited overloads

        def __get__(self, instance: object, owner: type | None = None) -> T:
            with _LOAD_LOCK:
                return super().__get__(instance, owner)
