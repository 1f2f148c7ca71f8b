"""Who may ask the server, how much they may send, and what a browser may do with the reply."""

import hashlib
import ipaddress
import secrets
from dataclasses import dataclass, field
from urllib.parse import urlencode, urlsplit

from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

MAX_UPLOAD_BYTES = 256 << 20
MAX_JSON_BYTES = 16 << 20  # the ids of two million photos
UPLOAD_PATHS = ("/api/uploads", "/api/tables/")

POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'"
)
HEADERS = {
    "Content-Security-Policy": POLICY,
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


@dataclass(frozen=True)
class Access:
    """`host_names` are the names, beside localhost and bare addresses, that reach this server."""

    token: str = field(default_factory=lambda: secrets.token_urlsafe(24), repr=False)
    host_names: tuple[str, ...] = ()
    read_only: bool = False

    @property
    def cookie(self) -> str:
        """Cookies ignore the port, so two servers on one machine need different names."""
        return f"photolore-{hashlib.sha256(self.token.encode()).hexdigest()[:8]}"

    def admits(self, token: str) -> bool:
        return secrets.compare_digest(token.encode(), self.token.encode())


class Guard:
    """Stands before every route, the static files too."""

    def __init__(self, app: ASGIApp, access: Access) -> None:
        self._app, self._access = app, access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self._app(scope, receive, send)
        if scope["type"] != "http":
            return await send({"type": "websocket.close"})
        request = Request(scope)

        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        reply = self._refusal(request) or self._sign_in(request) or self._app
        return await reply(scope, _limited(receive, _limit_of(request)), send_guarded)

    def _refusal(self, request: Request) -> Response | None:
        host = request.headers.get("host", "")
        if not self._is_our_name(_host_name(f"//{host}")):
            return PlainTextResponse(
                "This server does not go by that name. Behind a proxy, give it --proxy-host.", 400
            )
        if self._is_foreign(request, host):
            return PlainTextResponse("Other sites may not use this server.", 403)
        if not any(map(self._access.admits, self._tokens(request))):
            return PlainTextResponse(
                "Open the link that `photolore serve` printed: it carries the token.",
                401,
                {"WWW-Authenticate": "Bearer"},
            )
        if int(request.headers.get("content-length", 0)) > _limit_of(request):
            return PlainTextResponse(_too_large(_limit_of(request)), 413)
        return None

    def _is_our_name(self, name: str) -> bool:
        # Another site can point its own name at this machine, but cannot own a bare address.
        try:
            return bool(ipaddress.ip_address(name))
        except ValueError:
            return name == "localhost" or name in self._access.host_names

    def _is_foreign(self, request: Request, host: str) -> bool:
        origin = request.headers.get("origin")
        if origin and origin.partition("://")[2] != host:
            # A proxy may have put its own target in the Host header.
            known = _host_name(origin) in self._access.host_names
            if not known or _host_name(origin) == _host_name(f"//{host}"):
                return True
        # A link from elsewhere may open the page, and nothing else. Images carry no Origin.
        opens_page = request.method == "GET" and request.scope["path"] == "/"
        site = request.headers.get("sec-fetch-site", "none")
        return site not in ("same-origin", "none") and not opens_page

    def _tokens(self, request: Request) -> list[str]:
        return [
            request.headers.get("authorization", "").removeprefix("Bearer "),
            request.cookies.get(self._access.cookie, ""),
            request.query_params.get("token", "") if request.scope["path"] == "/" else "",
        ]

    def _sign_in(self, request: Request) -> Response | None:
        """Trade the link's token for a cookie, so that addresses can be copied without it."""
        if request.scope["path"] != "/" or "token" not in request.query_params:
            return None
        rest = urlencode([pair for pair in request.query_params.items() if pair[0] != "token"])
        response = RedirectResponse(f"./?{rest}".rstrip("?"), 303)
        secure = request.headers.get("x-forwarded-proto") == "https"
        response.set_cookie(self._access.cookie, self._access.token, httponly=True, secure=secure)
        return response


def _host_name(url: str) -> str:
    try:
        return urlsplit(url).hostname or ""
    except ValueError:
        return ""


def _limit_of(request: Request) -> int:
    return MAX_UPLOAD_BYTES if request.scope["path"].startswith(UPLOAD_PATHS) else MAX_JSON_BYTES


def _too_large(limit: int) -> str:
    return f"That is too large: the limit is {limit >> 20} MB."


def _limited(receive: Receive, limit: int) -> Receive:
    """A body sent in chunks states no length, so it is counted as it comes."""
    received = 0

    async def counting() -> Message:
        nonlocal received
        message = await receive()
        received += len(message.get("body", b""))
        if received > limit:
            raise HTTPException(413, _too_large(limit))
        return message

    return counting
