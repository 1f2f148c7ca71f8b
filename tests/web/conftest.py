import contextlib
import csv
import os
import shutil
import threading
from dataclasses import dataclass
from pathlib import Path

import httpx
import pytest

from photolore.library import Library, choice
from photolore.web import server
from photolore.web.guard import Access
from photolore.web.site import Site
from tests.pictures import LISBON, save_photo
from tests.web.names import MARKUP_CAPTION, MARKUP_NAME, SCANS

PATIENCE_SECONDS = 300


@dataclass
class Served:
    """A real server on a loopback port, and a client that holds its token."""

    site: Site
    url: str
    client: httpx.Client

    @property
    def link(self):
        return f"{self.url}/?token={self.site.access.token}"

    def get(self, path, **parameters):
        return self.client.get(f"/api/{path}", params=parameters).raise_for_status().json()

    def post(self, path, **body):
        return self.client.post(f"/api/{path}", json=body).raise_for_status().json()

    def id_of(self, name):
        return next(hit["photo"] for hit in self.get("find")["hits"] if hit["path"].endswith(name))

    def show(self, name):
        return self.get(f"photos/{self.id_of(name)}")


@pytest.fixture
def serve(library):
    """Serves the `library` fixture, as it is, until the test ends."""
    with contextlib.ExitStack() as stack:

        def start(**access):
            site = stack.enter_context(contextlib.closing(Site(library, Access(**access))))
            listener = stack.enter_context(server.listen("127.0.0.1", 0))
            running = server.create_server(site)
            thread = threading.Thread(target=running.run, args=[[listener]])
            thread.start()
            stack.callback(thread.join)
            stack.callback(setattr, running, "should_exit", True)
            url, headers = (
                server.address(listener),
                {"Authorization": f"Bearer {site.access.token}"},
            )
            client = httpx.Client(
                base_url=url, headers=headers, timeout=PATIENCE_SECONDS, trust_env=False
            )
            return Served(site, url, stack.enter_context(client))

        yield start


@pytest.fixture(scope="session")
def archive(data, tmp_path_factory):
    """A box of undated New Deal prints, a day in Lisbon, and a file with markup in its name."""
    folder = tmp_path_factory.mktemp("web") / "archive"
    (folder / "box").mkdir(parents=True)
    source = data / "dates" / "us_government"
    with (source / "labels.csv").open(encoding="utf-8") as file:
        old = [row["path"] for row in csv.DictReader(file) if row["year_min"] == "1935"]
    for number, path in enumerate(old[:SCANS], 1):
        shutil.copyfile(source / path, folder / "box" / f"scan-{number:02}.jpg")
    save_photo(folder / "trip" / "cat.jpg", "cat", "2009:05:23 10:00:00", LISBON)
    save_photo(folder / "trip" / "coffee.jpg", "coffee", "2009:05:23 10:05:00")
    save_photo(folder / "odd" / MARKUP_NAME, "rocket", caption=MARKUP_CAPTION)
    return folder


@pytest.fixture(scope="session")
def indexed(archive, encoder):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(choice, "Encoder", lambda _: encoder)
        with Library(archive.with_name("indexed.sqlite")) as library:
            library.index(archive)
            yield library


@pytest.fixture
def stocked(library, indexed):
    """`library`, holding the archive."""
    indexed.backup(library.path)
    return library


@pytest.fixture
def served(stocked, serve):
    return serve()


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import expect, sync_playwright

    found = next(filter(None, map(shutil.which, ["chromium", "google-chrome"])), None)
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("no chromium on PATH")
    expect.set_options(timeout=PATIENCE_SECONDS * 200)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=Path(found), args=["--disable-gpu"])


@pytest.fixture
def visit(browser, serve):
    """Opens a server's link. Any console error, dialog or request to another host fails the test.

    A test that provokes a refusal names its status in `refused`, as the browser logs those.
    """
    faults, contexts = [], []

    def open_page(served, refused=None, **options):
        contexts.append(
            browser.new_context(**{"viewport": {"width": 1280, "height": 860}} | options)
        )
        page = contexts[-1].new_page()
        page.set_default_timeout(PATIENCE_SECONDS * 200)
        expected = f"status of {refused} "
        page.on("console", lambda line: expected in line.text or faults.append(line.text))
        page.on("pageerror", lambda error: faults.append(error.stack))
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        page.on("request", lambda r: r.url.startswith(f"{served.url}/") or faults.append(r.url))
        page.goto(served.link)
        return page

    yield open_page
    seen = list(faults)
    for context in contexts:
        context.close()
    assert seen == []
