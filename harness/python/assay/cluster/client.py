"""Dask's client: a program of its own, which talks to the assay command on descriptor 3.

It reads an order, says how many threads it has connected to, reads the tasks, and then names the folder of each task
that has come back.
"""

import contextlib
import functools
import hashlib
import importlib
import io
import json
import os
import socket
import sys
import time
import uuid
import zipfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from assay.cluster import bundle
from assay.cluster.local import local_cluster
from assay.cluster.messages import Connected, Order, Returned, Task, Waiting
from assay.model.errors import UserError, summarise
from assay.protocol import codec
from assay.protocol.messages import Failed, Reply


class Channel:
    def __init__(self) -> None:
        os.set_inheritable(3, False)
        self._stream = socket.socket(fileno=3).makefile("rw", encoding="utf-8")

    def receive(self, kind: Any) -> Any:
        return codec.decode(kind, json.loads(self._stream.readline()))

    def send(self, event: Waiting | Connected | Returned | Reply | Failed) -> None:
        print(json.dumps(codec.encode_message(event)), file=self._stream, flush=True)


@contextlib.contextmanager
def connect(order: Order) -> Iterator[Any]:
    from distributed import Client

    with contextlib.ExitStack() as stack:
        cluster = order.address
        if cluster == "local":
            cluster = stack.enter_context(local_cluster(order.jobs, Path(order.scratch)))
        try:
            client = Client(cluster, set_as_default=False)
        except (OSError, ValueError) as error:
            raise UserError(
                f"cannot connect to a Dask scheduler at {order.address}: {summarise(error)}",
                "Give the address that the scheduler printed, such as tcp://10.0.0.5:8786, or `local`.",
            ) from error
        yield stack.enter_context(client)


def await_threads(client: Any, channel: Channel) -> int:
    """A batch system may take hours to start the first worker."""
    if not client.nthreads():
        channel.send(Waiting(client.scheduler.address))
    while not (threads := sum(client.nthreads().values())):
        time.sleep(0.5)
    return int(threads)


def upload_task_module(client: Any, scratch: str) -> Callable[..., Any]:
    """Gives task.py to the scheduler and to all workers, later ones too, and returns its `run`.

    Its name follows its text, so that different versions of assay can share a cluster.
    """
    source = Path(__file__).with_name("task.py").read_bytes()
    file = Path(scratch, f"assay_task_{hashlib.sha256(source).hexdigest()[:16]}.py")
    file.write_bytes(source)
    client.upload_file(str(file))
    sys.path.append(scratch)
    importlib.invalidate_caches()
    run: Callable[..., Any] = importlib.import_module(file.stem).run
    return run


def submit(client: Any, order: Order, tasks: list[Task]) -> dict[Any, int]:
    """Returns the index of each future's task."""
    case_files = {file for task in tasks for file in task.files}
    packed = bundle.pack(bundle.needed_files(case_files, order.folders, order.out) | set(map(Path, order.tables)))
    run_task = upload_task_module(client, order.scratch)
    run = uuid.uuid4().hex
    futures = {}
    for index, task in enumerate(tasks):
        # Bound, or else Dask would search the arguments for the keys of other tasks.
        work = functools.partial(run_task, codec.encode(order), codec.encode(task), packed)
        futures[client.submit(work, key=f"assay-{run}-{index}", priority=-index, retries=2)] = index
    return futures


def unpack(future: Any, folder: Path) -> str:
    """Returns the worker that ran the task."""
    try:
        returned = future.result()
    except Exception as error:
        raise UserError(
            f"a task of tests did not come back: {summarise(error)}",
            "See the scheduler's and the workers' logs. `--resume` keeps the results so far.",
        ) from error
    if "error" in returned:
        raise UserError(f"on the worker {returned['worker']}: {returned['error']}")
    zipfile.ZipFile(io.BytesIO(returned["archive"])).extractall(folder)
    return str(returned["worker"])


def serve(channel: Channel) -> None:
    order: Order = channel.receive(Order)
    os.chdir(order.cwd)
    sys.path += order.path
    from distributed import as_completed

    with connect(order) as client:
        channel.send(Connected(await_threads(client, channel)))
        futures = submit(client, order, channel.receive(list[Task]))
        for future in as_completed(futures, loop=client.loop):
            index = futures.pop(future)
            folder = Path(order.scratch, f"task-{index}")
            channel.send(Returned(index, unpack(future, folder), str(folder)))
            # Or else Dask would compute it again, should the worker that holds it die.
            future.release()


def main() -> None:
    channel = Channel()
    try:
        serve(channel)
    except UserError as error:
        channel.send(Failed(str(error), error.hint))
    else:
        channel.send(Reply(None))


if __name__ == "__main__":
    main()
