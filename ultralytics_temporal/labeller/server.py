"""The page and the requests that it makes. Clips are named by id, so no request can reach any other file."""

from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, closing
from pathlib import Path
from typing import Annotated, Any

from fastapi import Body, Depends, FastAPI, HTTPException, Request, Response
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles

from ..errors import TemporalError
from .assistant import Assistant
from .project import ConflictError, OpenClip, Part, Project
from .views import MAX_STEP, VIEWS, Viewer

_LOOPBACK_NAMES = ("127.0.0.1", "localhost")
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",  # or another site could show the frames in an <img>
    "Cache-Control": "no-store",
}


def create_app(project: Project, assistant: Assistant) -> FastAPI:
    viewer = Viewer()

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        with closing(viewer):  # or a notebook would keep its threads and frames until garbage is collected
            yield

    app = FastAPI(openapi_url=None, lifespan=lifespan)
    app.middleware("http")(_own_page_only)
    for kind, status in ((ConflictError, 409), (TemporalError, 400), (OSError, 500)):
        app.add_exception_handler(kind, _reply_with(status))

    def chosen_clip(clip_id: str) -> OpenClip:
        if clip_id not in project.clips:
            raise HTTPException(404, "The labeller was started again without this clip.")
        return project.clips[clip_id]

    Clip = Annotated[OpenClip, Depends(chosen_clip)]

    @app.get("/api/project")
    def describe_project() -> dict[str, Any]:
        clips = [{"id": c.id, "name": c.name, "labelled": len(c.file.frames)} for c in project.clips.values()]
        return {"names": project.names, "clips": clips, "views": VIEWS, "maxStep": MAX_STEP}

    @app.get("/api/clips/{clip_id}")
    def describe_clip(opened: Clip) -> Response:
        clip, file = opened.clip, opened.file
        facts = {"numbers": list(clip.numbers), "height": clip.shape[0], "width": clip.shape[1], "fps": clip.fps}
        labels = {"frames": file.frames, "segments": file.segments, "pointSide": project.context.point_side(clip.shape)}
        return JSONResponse(facts | labels)  # as it is: FastAPI's own encoder takes seconds over an hour of labels

    @app.post("/api/clips/{clip_id}/edits")
    def edit(opened: Clip, before: Part, after: Part) -> None:
        project.check_classes(after)
        opened.edit(before, after)

    @app.get("/api/clips/{clip_id}/frames/{number}")
    def picture(opened: Clip, number: int, view: str = VIEWS[0], step: int = 1) -> Response:
        opened.check_has(number)
        return Response(viewer.jpeg(opened.clip, number, view, step), media_type="image/jpeg")

    @app.post("/api/clips/{clip_id}/proposals")
    def propose(opened: Clip, first: Annotated[int, Body()], last: Annotated[int, Body()]) -> None:
        assistant.propose(opened, first, last)

    @app.get("/api/clips/{clip_id}/proposals")
    def proposals(opened: Clip, proposer: str, start: int = 0) -> Response:
        current = assistant.proposer
        return JSONResponse(current.found.get(opened.id, [])[start:] if current and current.id == proposer else [])

    @app.get("/api/status")
    def progress() -> dict[str, Any]:
        return assistant.status

    app.delete("/api/proposing")(assistant.stop_proposing)
    app.post("/api/training")(assistant.train)
    app.delete("/api/training")(assistant.stop_training)
    app.mount("/", StaticFiles(directory=Path(__file__).with_name("page"), html=True))
    return app


async def _own_page_only(request: Request, respond: Callable[[Request], Awaitable[Response]]) -> Response:
    """Refuse other sites' pages, also under a name of theirs that points here. The port may be a tunnel's."""
    host = request.headers.get("host", "")
    name, _, port = host.partition(":")
    if name not in _LOOPBACK_NAMES or not (port or "80").isdecimal():
        return JSONResponse({"detail": "Open the labeller at 127.0.0.1 or localhost."}, 403)
    if request.headers.get("origin", f"http://{host}") != f"http://{host}":
        return JSONResponse({"detail": "Only the labeller's own page may ask this."}, 403)
    response = await respond(request)
    response.headers.update(_HEADERS)
    return response


def _reply_with(status: int) -> Callable[[Request, Exception], Response]:
    return lambda _, error: JSONResponse({"detail": str(error)}, status)
