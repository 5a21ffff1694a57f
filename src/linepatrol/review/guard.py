"""Who may talk to the app: this computer's own pages, or whoever holds the token."""

import ipaddress
import secrets
from urllib.parse import urlsplit

from fastapi import Request, Response
from fastapi.responses import PlainTextResponse, RedirectResponse

HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'; base-uri 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


def refusal(request: Request, token: str | None) -> Response | None:
    """The answer to give instead of the app's, if any."""
    host, origin = request.headers.get("host", ""), request.headers.get("origin")
    try:
        name, origin_host = urlsplit(f"//{host}").hostname or "", urlsplit(origin or "").netloc
    except ValueError:
        name, origin_host = "", ""
    # A foreign name that resolves to this computer would let that site's scripts in.
    if "@" in host or not (token or is_loopback(name)):
        return PlainTextResponse("This host name is not the review app's.", 403)
    if origin is not None and origin_host != host:
        return PlainTextResponse("Pages of other sites may not use the review app.", 403)
    if not token:
        return None
    cookie = f"linepatrol-{request.url.port}"
    if secrets.compare_digest(request.query_params.get("token", "").encode(), token.encode()):
        (redirect := RedirectResponse("/")).set_cookie(cookie, token, httponly=True, samesite="lax")
        return redirect
    if secrets.compare_digest(request.cookies.get(cookie, "").encode(), token.encode()):
        return None
    return PlainTextResponse("Open the link that 'linepatrol review' printed; it holds the token.", 401)
