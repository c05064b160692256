"""Where work is done: in threads here, or on a Dask cluster."""

import threading
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from itertools import cycle
from typing import Any, TypeVar

import scipy.linalg  # noqa: F401 (its BLAS must be loaded to be found)
from threadpoolctl import ThreadpoolController

from kpreason.compute.threads import in_threads
from kpreason.model.errors import InputError, KpreasonError

Shared = TypeVar("Shared")
Item = TypeVar("Item")
Result = TypeVar("Result")


class Workers:
    def map(self, task: Callable[[Shared, Item], Result], shared: Shared, items: Sequence[Item]) -> list[Result]:
        return in_threads(partial(task, shared), items)


class _Cluster(Workers):
    def __init__(self, client: Any) -> None:
        self._client = client
        self._sent: tuple[object, Any] = (None, None)

    def map(self, task: Callable[[Shared, Item], Result], shared: Shared, items: Sequence[Item]) -> list[Result]:
        # As a task rather than scattered data, it is sent once and yet survives the loss of every worker that holds it.
        last, data = self._sent  # read once, since other threads send theirs meanwhile
        if last is not shared:
            data = self._client.submit(_unwrap, _Opaque(shared), pure=False)
            self._sent = shared, data
        # Left to itself, the scheduler keeps a few tasks on the one worker that has the data.
        submit = partial(self._client.submit, _run, task, data, pure=False, allow_other_workers=True)
        places = cycle([name for name, threads in self._client.nthreads().items() for _ in range(threads)] or [None])
        futures = [submit(_Opaque(item), workers=next(places)) for item in items]
        try:
            return [future.result() for future in futures]
        except Exception as error:
            raise KpreasonError(f"The Dask cluster could not finish: {error!r}") from None


class _Opaque:
    """Keeps Dask from looking for tasks inside a value."""

    def __init__(self, value: Any) -> None:
        self.value = value


def _unwrap(wrapped: _Opaque) -> Any:
    return wrapped.value


def _run(task: Callable[[Any, Any], Any], shared: Any, item: _Opaque) -> Any:
    with _ONE_THREAD.held():
        return task(shared, item.value)


class _OneThread:
    """Limits BLAS from the first of any overlapping fits to the end of the last. Then the host program has it back."""

    def __init__(self) -> None:
        self._lock, self._users, self._limit = threading.Lock(), 0, ExitStack()
        self._libraries: Any = None

    @contextmanager
    def held(self) -> Iterator[None]:
        with self._lock:
            self._libraries = self._libraries or ThreadpoolController()  # to find them takes longer than a small task
            if not self._users:
                self._limit.enter_context(self._libraries.limit(limits=1, user_api="blas"))
            self._users += 1
        try:
            yield
        finally:
            with self._lock:
                self._users -= 1
                if not self._users:
                    self._limit.close()


_ONE_THREAD = _OneThread()


@contextmanager
def workers(scheduler: str | None = None) -> Iterator[Workers]:
    with _ONE_THREAD.held():  # the dense matrices are small, and sums keep one order
        if scheduler is None:
            yield Workers()
            return
        try:
            from distributed import Client
        except ImportError:
            raise InputError("--scheduler needs Dask. Install kpreason with the extra [dask].") from None
        try:
            client: Any = Client(scheduler, timeout=10, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(f"Cannot reach a Dask scheduler at {scheduler}: {error}") from None
        with client, warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            try:
                client.wait_for_workers(1, timeout=60)
            except TimeoutError:
                raise InputError(f"The Dask scheduler at {scheduler} has no workers.") from None
            yield _Cluster(client)
