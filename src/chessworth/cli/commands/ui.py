import os
import socket
import sys
from typing import Annotated

import typer

from chessworth.compute.errors import ChessworthError
from chessworth.lab.options import Json
from chessworth.lab.output import print_json


def command(
    port: Annotated[int, typer.Option(min=1, max=65535, help="The port on localhost.")] = 5000,
    as_json: Json = False,
) -> None:
    """Start the MLflow UI on this project's runs, for this machine only.

    \b
    Example:
      chessworth ui --port 5001
    """
    from chessworth.compute.progress import note, warn
    from chessworth.lab import mlflow_store
    from chessworth.lab.params import read_params

    read_params()
    if not mlflow_store.is_local():
        warn(
            "MLFLOW_TRACKING_URI is set, so new runs go there. This shows the project's own store."
        )
    if not mlflow_store.database().exists():
        raise ChessworthError("This project has no runs yet. Make some with `dvc repro`.")
    try:
        socket.create_server(("127.0.0.1", port)).close()
    except OSError as error:
        raise ChessworthError(f"Port {port} is not free. Choose another with --port.") from error
    os.environ["MLFLOW_TRACKING_URI"] = mlflow_store.local_uri()
    from chessworth.lab.tracking import connect
    from chessworth.lab.views import links

    url, log = f"http://127.0.0.1:{port}", mlflow_store.database().with_name("ui.log")
    pages = {"all experiments": f"{url}/#/experiments?workflowType=machine_learning"}
    pages |= {title: url + path for title, path in links(connect())}
    note(f"Starting MLflow at {url}. In a few seconds these links open:")
    for title, link in pages.items():
        note(f"  {title}\n    {link}")
    note(f"Stop it with Ctrl-C. Its log is {log}.")
    if as_json:
        print_json({"url": url, "links": pages})
        sys.stdout.flush()
    with log.open("w") as file:  # MLflow's assistant fills it with harmless tracebacks
        os.dup2(file.fileno(), sys.stdout.fileno())
        os.dup2(file.fileno(), sys.stderr.fileno())
    server = [sys.executable, "-m", "mlflow", "server", "--host=127.0.0.1", f"--port={port}"]
    server += [f"--backend-store-uri={mlflow_store.local_uri()}", "--workers=1"]
    # The job runners serve MLflow's LLM features, and would take several processes to start.
    quiet = {**mlflow_store.QUIET, "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}
    os.execve(sys.executable, [*server, "--uvicorn-opts=--no-access-log"], {**quiet, **os.environ})
