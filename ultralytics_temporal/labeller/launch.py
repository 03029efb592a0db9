"""`yolo-temporal label`: label video in the browser, with a model's help."""

import mimetypes
import socket
import webbrowser
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from ultralytics.utils import LOGGER

from ..errors import TemporalError, whole_number
from ..files import remove_scratch_files
from ..keys import check_arguments, listed, with_cfg
from ..model import YOLO
from ..tools.detections import check_finds_boxes
from .assistant import Assistant
from .chosen import Chosen
from .project import Project, clip_files_in

DEFAULT_PORT = 8760


def label(
    source: str | Path | None = None,
    names: Any = None,
    model: str | Path | None = None,
    out: str | Path = "labelled",
    port: int = DEFAULT_PORT,
    browser: bool = True,
    **kwargs: Any,
) -> Path:
    """Serve the labelling page until interrupted, and return the data YAML of the labels.

    Args:
        source: A video, a folder of videos or numbered images, or a data YAML.
        names: The classes. A project that exists keeps its own, and gains these.
        model: Proposes labels if it knows the classes, and is where training starts.
        out: The project's folder. The same call again takes the work up.
        port: With 0, any that is free.
        browser: Whether to open the page.
        **kwargs: Arguments of `train`, for the page's Train button.
    """
    if not (find_spec("fastapi") and find_spec("uvicorn")):
        raise TemporalError("label needs an extra. Install it with: pip install 'ultralytics-temporal[label]'")
    if not source:
        raise TemporalError("label needs source=video.mp4, or a folder of clips, and names=[ball].")
    if "data" in kwargs:
        raise TemporalError(
            f"label trains on its own labels. To edit those of a data YAML, give source={kwargs['data']}."
        )
    check_arguments(with_cfg(kwargs))
    folder = Path(str(out))
    model_names = list(check_finds_boxes(YOLO(model)).names.values()) if model else []
    chosen = Chosen(Path(str(source)), apart=folder)
    with _listener(port) as listener, _held(folder):
        project = Project(folder, chosen, [str(name) for name in listed(names or [])], model_names)
        assistant = Assistant(project, model, kwargs)
        try:
            _serve(project, assistant, listener, browser)
        finally:
            assistant.stop_training()
            assistant.stop_proposing()
    LOGGER.info(f"Train with: yolo-temporal train data={project.data_file}")
    return project.data_file


def _listener(port: int) -> socket.socket:
    address = "127.0.0.1", whole_number("port", port, minimum=0, maximum=65535)
    try:
        return socket.create_server(address)
    except OSError as error:
        raise TemporalError(f"port={port} cannot be used ({error.strerror}). Give another, or port=0.") from error


@contextmanager
def _held(folder: Path) -> Iterator[None]:
    """Keep a project's folder to this process, and stay out of folders that hold other things."""
    others = folder.is_file() or any(path.is_file() for path in folder.rglob("[!.]*"))
    if others and not clip_files_in(folder):
        raise TemporalError(f"{folder} exists, and is not a label project. Name another folder with out=.")
    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(folder / ".lock").acquire(blocking=False)
    except Timeout:
        raise TemporalError(f"Another labeller has {folder} open. Use its page, or stop it first.") from None
    with lock:
        remove_scratch_files(folder)
        yield


def _serve(project: Project, assistant: Assistant, listener: socket.socket, browser: bool) -> None:
    import uvicorn

    from .server import create_app

    mimetypes.add_type("text/javascript", ".js")  # Windows may call it plain text, which browsers refuse to run
    server = uvicorn.Server(uvicorn.Config(create_app(project, assistant), log_level="warning"))
    address = f"http://127.0.0.1:{listener.getsockname()[1]}"
    LOGGER.info(f"Label at {address} (Ctrl+C stops). Every edit is saved in {project.folder}.")
    if browser:
        webbrowser.open(address)
    with ThreadPoolExecutor(1, "serve") as thread, suppress(KeyboardInterrupt):  # a notebook has its own event loop
        serving = thread.submit(server.run, [listener])
        try:
            while not wait([serving], timeout=1).done:  # on Windows, Ctrl+C cannot end a wait
                pass
        finally:
            server.should_exit = True
    serving.result()
