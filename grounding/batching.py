"""Answer many questions at once, in their order."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import islice

from grounding.results import Result

MAX_CONCURRENCY = 256
_FAILURES_IN_A_ROW = 5


def in_order(ask: Callable[[str], Result], questions: Iterable[str], concurrency: int) -> Iterator[Result]:
    """Ends after a failure that the next question would meet too."""
    waiting, under_way = iter(questions), deque[Future[Result]]()
    # One at a time until the model has answered, and again after it fails, so a bad key costs one call.
    width, failures = 1, 0
    pool = ThreadPoolExecutor(concurrency)
    try:
        while True:
            if width == 1 and not under_way:  # In the caller's thread, where Ctrl-C reaches it.
                result = next(map(ask, waiting), None)
            else:
                under_way.extend(pool.submit(ask, q) for q in islice(waiting, max(0, width - len(under_way))))
                result = under_way.popleft().result() if under_way else None
            if result is None:
                return
            yield result
            if result.error:
                width, failures = 1, failures + 1
                if result.error.lasting or failures == _FAILURES_IN_A_ROW:
                    return
            else:
                width, failures = concurrency if result.trace.attempts else width, 0
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
