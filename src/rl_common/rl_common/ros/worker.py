"""A thread for long computations, whose results come back on the executor's thread."""

from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar

from rclpy.node import Node

T = TypeVar("T")


class Worker:
    """Runs jobs in order. A job's exception surfaces on the executor, and so stops the node."""

    def __init__(self, node: Node) -> None:
        self._thread = ThreadPoolExecutor(1, node.get_name())
        self._jobs: deque[tuple[Future[Any], Callable[[Any], None]]] = deque()
        self._closed = False
        self._wake = node.create_guard_condition(self._deliver)

    @property
    def busy(self) -> bool:
        return bool(self._jobs)

    def submit(self, job: Callable[[], T], done: Callable[[T], None]) -> None:
        if self._closed:
            return
        future = self._thread.submit(job)
        self._jobs.append((future, done))
        future.add_done_callback(lambda _: self._wake.trigger())

    def close(self) -> None:
        self._closed = True
        self._thread.shutdown(cancel_futures=True)
        self._jobs.clear()

    def _deliver(self) -> None:
        while self._jobs and self._jobs[0][0].done():
            future, done = self._jobs.popleft()
            done(future.result())
