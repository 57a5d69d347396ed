"""The cluster of `--dask local`. Any user of a machine can reach loopback, and a worker runs what it is sent."""

import contextlib
import logging
import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from assay.model.errors import UserError

# Dask starts an HTTP server in the scheduler and in each worker, even with no dashboard, and asks its callers for
# no credentials. So they get no pages, and are closed as soon as Dask lets us.
_NO_HTTP = {
    f"distributed.{node}.{key}": value
    for node in ("scheduler", "worker")
    for key, value in {"http.routes": [], "preload": [__name__], "preload-argv": []}.items()
}


def dask_setup(node: Any) -> None:
    """Dask calls this as a scheduler or a worker starts."""
    node.http_server.stop()


@contextlib.contextmanager
def local_cluster(workers: int, scratch: Path) -> Iterator[Any]:
    """`scratch` must be a folder that only this user can enter."""
    import dask
    from distributed import LocalCluster

    with (
        dask.config.set(_NO_HTTP),
        LocalCluster(
            n_workers=workers,
            threads_per_worker=1,
            host="127.0.0.1",
            protocol="tls://",
            security=_temporary_credentials(scratch),
            dashboard_address=None,
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
            memory_limit=None,
            local_directory=str(scratch),
            silence_logs=logging.ERROR,
        ) as cluster,
    ):
        yield cluster


def _temporary_credentials(scratch: Path) -> Any:
    """`Security.temporary()` does this too, but needs a package that Dask does not install."""
    from distributed import Security

    key, certificate = str(scratch / "key.pem"), str(scratch / "certificate.pem")
    openssl = shutil.which("openssl", path=os.pathsep.join([f"{sys.base_prefix}/bin", *os.get_exec_path()]))
    request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -subj /CN=assay -days 365"
    try:
        words = [openssl or "openssl", *request.split(), "-keyout", key, "-out", certificate]
        subprocess.run(words, check=True, stdin=subprocess.DEVNULL)
    except (OSError, subprocess.CalledProcessError) as error:
        raise UserError(
            f"cannot make the credentials for --dask local: {error}", "Install openssl, or run without --dask."
        ) from error
    files = {
        f"tls_{role}_{part}": file
        for role in ("client", "scheduler", "worker")
        for part, file in (("key", key), ("cert", certificate))
    }
    return Security(require_encryption=True, tls_ca_file=certificate, **files)
