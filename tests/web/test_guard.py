import re

import httpx
import pytest

from photolore.web import guard
from photolore.web.app import STATIC


def test_nothing_is_served_without_the_token(serve):
    served = serve()
    with httpx.Client(base_url=served.url, trust_env=False) as stranger:
        for path in ["/", "/js/main.js", "/api/status", "/api/openapi.json", "/?token=wrong"]:
            assert stranger.get(path).status_code == 401, path
        assert stranger.get("/", params={"token": "é"}).status_code == 401
        token = served.site.access.token
        assert stranger.get("/api/status", params={"token": token}).status_code == 401


def test_the_link_trades_its_token_for_a_cookie_and_keeps_the_search(serve):
    served = serve()
    with httpx.Client(base_url=served.url, trust_env=False) as visitor:
        first = visitor.get(f"{served.link}&q=a+cat")
        assert first.headers["location"] == "./?q=a+cat"
        assert "HttpOnly" in first.headers["set-cookie"]
        assert visitor.get("/api/status").status_code == 200
        assert visitor.get(f"{serve().url}/api/status").status_code == 401


def test_other_hosts_and_sites_are_refused_even_with_the_token(serve):
    served = serve(host_names=("photos.example",))
    for headers, status in [
        ({"Host": "rebound.example"}, 400),
        ({"Host": "localhost.example"}, 400),
        ({"Host": "[broken"}, 400),
        ({"Origin": "http://other.example"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Origin": "null"}, 403),
        ({"Sec-Fetch-Site": "cross-site"}, 403),
        ({"Sec-Fetch-Site": "same-site"}, 403),
        ({"Host": "photos.example", "Origin": "https://photos.example:8443"}, 403),
        ({"Host": "localhost:9000"}, 200),
        ({"Host": "[::1]:9000"}, 200),
        ({"Origin": served.url, "Sec-Fetch-Site": "same-origin"}, 200),
        ({"Host": "photos.example", "Origin": "https://photos.example"}, 200),
        ({"Origin": "https://photos.example"}, 200),
    ]:
        assert served.client.get("/api/status", headers=headers).status_code == status, headers
    assert served.client.get("/", headers={"Sec-Fetch-Site": "cross-site"}).status_code == 200


def test_every_reply_carries_the_policy(serve):
    client = serve().client
    for reply in (client.get("/"), client.get("/none"), client.get("/", headers={"Host": "x"})):
        policy = reply.headers["content-security-policy"]
        assert "default-src 'none'" in policy and "unsafe" not in policy
        assert reply.headers["x-content-type-options"] == "nosniff"


def test_the_page_never_parses_markup_or_names_another_host():
    for path in STATIC.rglob("*.*"):
        text = path.read_text("utf-8").replace("http://www.w3.org/2000/svg", "")
        assert not re.search(r"innerHTML|outerHTML|insertAdjacentHTML|https?://", text), path


def test_files_outside_the_library_cannot_be_named(served, folder):
    outside, client = folder / "cat.jpg", served.client
    escaped = str(outside).replace("/", "%2F")
    for path in [f"/api/photos/{escaped}/preview", "/api/photos/cat.jpg", "/%2e%2e/app.py"]:
        assert client.get(path).status_code in (404, 422), path
    assert client.get("/api/find", params={"like": str(outside)}).status_code == 422
    assert client.post("/api/label", json={"photos": [str(outside)]}).status_code == 422
    query = f'answer(P) :- like(P, "{outside}").'
    assert client.get("/api/find", params={"query": query}).status_code == 400
    assert client.get("/api/export", params={"query": query, "format": "csv"}).status_code == 400


def test_an_upload_s_name_cannot_choose_its_folder(served, folder):
    target = folder / "planted.jpg"
    for name in (str(target), f"../../../../../..{target}", r"..\..\planted.jpg"):
        content = (folder / "cat.jpg").read_bytes()
        reply = served.client.post("/api/uploads", params={"name": name}, content=content)
        assert reply.json()["path"] == "planted.jpg"
    assert not target.exists()


@pytest.mark.parametrize("path", ["/api/uploads", "/api/label"])
@pytest.mark.parametrize("chunked", [False, True])
def test_oversized_bodies_are_refused(serve, monkeypatch, path, chunked):
    monkeypatch.setattr(guard, "MAX_UPLOAD_BYTES", 1 << 20)
    monkeypatch.setattr(guard, "MAX_JSON_BYTES", 1 << 20)
    body = [b" " * (1 << 16)] * 17
    reply = serve().client.post(path, content=iter(body) if chunked else b"".join(body))
    assert reply.status_code == 413 and "1 MB" in reply.text


def test_a_read_only_server_refuses_every_change(stocked, serve):
    served = serve(read_only=True)
    before = served.get("progress")["revision"]
    harmless = {"/api/uploads", "/api/review", "/api/selections", "/api/photos/{photo}/ask"}
    changing = [
        (method, path)
        for path, methods in served.get("openapi.json")["paths"].items()
        for method in methods
        if method != "get" and path not in harmless
    ]
    assert len(changing) >= 8
    for method, path in changing:
        reply = served.client.request(method, path, json={"photos": [1], "date": "1950"})
        assert reply.status_code == 403, path
    assert served.get("find")["count"] and served.get("progress")["revision"] == before
