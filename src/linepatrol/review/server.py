"""The routes, and the server that runs them."""

import mimetypes
import os
import secrets
import socket
from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import uvicorn
from fastapi import Body, FastAPI, HTTPException, Request, Response
from fastapi.responses import FileResponse, JSONResponse
from fastapi.staticfiles import StaticFiles
from pydantic_core import to_json

from linepatrol.errors import LinepatrolError, UsageError
from linepatrol.reports import write_outputs
from linepatrol.reports.html import page_templates
from linepatrol.review import guard, requests
from linepatrol.review.desk import PHOTOS_MOVED, Desk
from linepatrol.runs.evidence import jpeg
from linepatrol.survey import Survey, folder

_STATIC = Path(__file__).with_name("static")
_MEDIA_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}


def create_app(desk: Desk, token: str | None = None) -> FastAPI:
    app, templates = FastAPI(openapi_url=None), page_templates()

    @app.middleware("http")
    async def guarded(request: Request, answer: Callable[[Request], Awaitable[Response]]) -> Response:
        response = guard.refusal(request, token) or await answer(request)
        response.headers.update(guard.HEADERS)
        response.headers.setdefault("Cache-Control", "no-cache")
        return response

    @app.exception_handler(LinepatrolError)
    @app.exception_handler(OSError)
    def explained(request: Request, error: Exception) -> Response:
        return JSONResponse({"detail": str(error)}, 409 if isinstance(error, requests.ConflictError) else 400)

    @app.get("/api/overview")
    def overview() -> Response:
        return _json(desk.overview())

    @app.get("/api/changes")
    def changes(since: str = "") -> Response:
        return _json(desk.changes(since))

    @app.get("/api/defects/{id}")
    def defect(id: str) -> Response:
        return _json(desk.defect(id))

    @app.get("/api/photos")
    def photos() -> Response:
        return _json(desk.photos())

    @app.get("/api/photos/{photo_id}")
    def photo(photo_id: str) -> Response:
        return _json(desk.photo(photo_id))

    @app.post("/api/decisions")
    def decide(request: requests.Request) -> Response:
        return _json(desk.decide(request))

    @app.post("/api/new-photos")
    def take_new_photos() -> None:
        desk.current(new_photos=True)

    @app.post("/api/photo-folder")
    def look_in(path: Annotated[str, Body(embed=True, pattern=r"^[^\x00]+$")]) -> None:
        desk.look_in(Path(path.strip().strip('"')))

    @app.get("/originals/{photo_id}")
    def original(photo_id: str) -> Response:
        if not (file := desk.originals.find(photo_id)):
            raise HTTPException(404, PHOTOS_MOVED)
        # Browsers turn only JPEGs upright alike, and show no TIFF.
        content = (
            file.data
            if file.data[:2] == b"\xff\xd8"
            else jpeg((frame := file.frame()).overview(max(frame.size_wh)), 95)
        )
        return Response(content, media_type="image/jpeg", headers={"Cache-Control": "private, max-age=3600"})

    @app.get("/downloads/{name}")
    def download(name: str) -> Response:
        if name not in folder.REPORTS:
            raise HTTPException(404)
        write_outputs(desk.current(new_photos=True), [name])
        return FileResponse(desk.survey.folder / name, filename=name)

    @app.get("/shared.css")
    def shared_style() -> Response:
        return Response(
            "".join(templates.get_template(name).render() for name in ("report.css", "survey.css")),
            media_type="text/css",
        )

    @app.get("/map.js")
    def shared_map() -> Response:
        return Response(templates.get_template("map.js").render(), media_type="text/javascript")

    # Python reads these from Windows' registry, where editors set text/plain, which a browser refuses to run.
    for suffix, media_type in _MEDIA_TYPES.items():
        mimetypes.add_type(media_type, suffix)
    (desk.survey.folder / folder.EVIDENCE).mkdir(exist_ok=True)
    app.mount(f"/{folder.EVIDENCE}", StaticFiles(directory=desk.survey.folder / folder.EVIDENCE))
    app.mount("/", StaticFiles(directory=_STATIC, html=True))
    return app


def _json(content: object) -> Response:
    if content is None:
        raise HTTPException(404, "it is no longer in the survey")
    return Response(to_json(content), media_type="application/json")


def serve(
    out: str | os.PathLike[str],
    host: str = "127.0.0.1",
    port: int = 8765,
    photos: Path | None = None,
    on_ready: Callable[[str], None] = print,
) -> None:
    """Until Ctrl-C. Then the reports are written again, so that they follow the review."""
    (survey := Survey(out)).require()
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise UsageError(f"cannot listen on {host}, port {port} ({error.strerror}); choose another --port") from error
    with listener:
        desk, token = Desk(survey), None if guard.is_loopback(host) else secrets.token_urlsafe(24)
        if photos:
            desk.look_in(photos)
        name = socket.gethostname() if host in ("0.0.0.0", "::") else f"[{host}]" if ":" in host else host
        on_ready(f"http://{name}:{listener.getsockname()[1]}/" + f"?token={token}" * bool(token))
        config = uvicorn.Config(create_app(desk, token), log_level="warning", timeout_graceful_shutdown=5)
        with suppress(KeyboardInterrupt):
            uvicorn.Server(config).run([listener])
    write_outputs(desk.current(new_photos=True))
