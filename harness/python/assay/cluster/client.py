"""Dask's client: a program of its own, which talks to the assay command on descriptor 3.

It reads an order, says how many threads it has `connected` to, reads the tasks, and then names the folder
of each `task` that has come back.
"""

import contextlib
import functools
import io
import json
import logging
import os
import socket
import sys
import time
import uuid
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from assay.cluster import bundle
from assay.model.errors import UserError, summarise

# A pickled function would need this package on the worker, or else the same version of Python.
_RUN_TASK = "exec(source, scope) or scope['run'](*arguments)"
_SETTINGS = ("ASSAY_TORCH", "ASSAY_PYTHON", "ASSAY_HOME", "ASSAY_HOST", "ASSAY_INSTALLER", "CXX")


class Channel:
    def __init__(self) -> None:
        os.set_inheritable(3, False)
        self._stream = socket.socket(fileno=3).makefile("rw", encoding="utf-8")

    def receive(self) -> Any:
        return json.loads(self._stream.readline())

    def send(self, event: str, **fields: Any) -> None:
        print(json.dumps({"type": event, "body": fields}), file=self._stream, flush=True)


@contextlib.contextmanager
def connect(order: dict[str, Any]) -> Iterator[Any]:
    from distributed import Client, LocalCluster

    with contextlib.ExitStack() as stack:
        cluster = order["address"]
        if cluster == "local":
            cluster = stack.enter_context(
                LocalCluster(
                    n_workers=order["jobs"],
                    threads_per_worker=1,
                    host="127.0.0.1",
                    dashboard_address=None,
                    memory_limit=None,
                    local_directory=order["scratch"],
                    silence_logs=logging.ERROR,
                )
            )
        try:
            client = Client(cluster, set_as_default=False)
        except (OSError, ValueError) as error:
            raise UserError(
                f"cannot connect to a Dask scheduler at {order['address']}: {summarise(error)}",
                "Give the address that the scheduler printed, such as tcp://10.0.0.5:8786, or `local`.",
            ) from error
        yield stack.enter_context(client)


def await_threads(client: Any, channel: Channel) -> int:
    """A batch system may take hours to start the first worker."""
    if not client.nthreads():
        channel.send("status", text=f"waiting for a worker to join {client.scheduler.address}")
    while not (threads := sum(client.nthreads().values())):
        time.sleep(0.5)
    return int(threads)


def submit(client: Any, order: dict[str, Any], tasks: list[dict[str, Any]]) -> dict[Any, int]:
    """Returns the index of each future's task."""
    case_files = {file for task in tasks for file in task["files"]}
    files = bundle.needed_files(case_files, order["folders"], order["out"]) | set(map(Path, order["tables"]))
    packed = bundle.pack(files)
    source = Path(__file__).with_name("task.py").read_text()
    order = order | {"environment": {name: os.environ[name] for name in _SETTINGS if name in os.environ}}
    run = uuid.uuid4().hex
    futures = {}
    for index, task in enumerate(tasks):
        names = {"source": source, "scope": {}, "arguments": (order, task, packed)}
        task = functools.partial(eval, _RUN_TASK, names)
        futures[client.submit(task, key=f"assay-{run}-{index}", priority=-index, retries=2)] = index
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
    order = channel.receive()
    os.chdir(order["cwd"])
    sys.path += order["path"]
    from distributed import as_completed

    with connect(order) as client:
        channel.send("connected", threads=await_threads(client, channel))
        futures = submit(client, order, channel.receive())
        for future in as_completed(futures, loop=client.loop):
            index = futures.pop(future)
            folder = Path(order["scratch"], f"task-{index}")
            channel.send("task", index=index, worker=unpack(future, folder), folder=str(folder))
            # Or else Dask would compute it again, should the worker that holds it die.
            future.release()


def main() -> None:
    channel = Channel()
    try:
        serve(channel)
    except UserError as error:
        channel.send("error", cause=str(error), hint=error.hint)
    else:
        channel.send("reply")


if __name__ == "__main__":
    main()
