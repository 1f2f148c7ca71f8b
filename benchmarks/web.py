"""The server and the page, measured from outside: over HTTP, and in headless Chromium.

    python -m benchmarks.web [indexing] [verbs] [scale] [review]

`indexing` builds the library that `verbs` and `review` use. `scale` builds one of 100,000 photos.
"""

import contextlib
import io
import itertools
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import numpy as np
from PIL import ExifTags, Image
from playwright.sync_api import Browser, expect, sync_playwright

from benchmarks import query_scale
from benchmarks.harness import labelled, publish
from photolore.encoder import Encoder, cache_folder
from photolore.library import Library
from photolore.store import Store
from photolore.world import distance_km

WORK = cache_folder() / "benchmarks" / "web"
PHOTOS, REAL, LARGE = WORK / "photos", WORK / "real.sqlite", WORK / "large.sqlite"
LARGE_PHOTOS, FULL_THUMBNAILS = 100_000, 5_000
CLIENTS, PAUSE_SECONDS = 8, 0.25
REPEATS, QUESTIONS = 15, 30
QUERIES = ("", "a beach in Spain", "a sunny street before 2006", "a dog, not indoors")

Row = dict[str, object]

# Scrolls by `step` pixels a frame, and returns the milliseconds between frames.
SCROLL = """async (step) => {
    const [grid, times] = [document.querySelector("#grid"), []];
    for (let frame = 0; frame <= 300; frame++) {
        times.push(await new Promise(requestAnimationFrame));
        grid.scrollTop += step;
    }
    return times.slice(1).map((time, i) => time - times[i]);
}"""


@contextlib.contextmanager
def serving(library: Path, *folder: Path) -> Iterator[tuple[httpx.Client, str]]:
    """A client of `photolore serve` in another process, and the link that it printed."""
    command = [sys.executable, "-m", "photolore", "serve", *folder, "--library", library]
    with subprocess.Popen([*command, "--port", "0"], stdout=subprocess.PIPE, text=True) as process:
        link = process.stdout.readline().split()[1]
        url, token = link.split("?token=")
        headers = {"Authorization": f"Bearer {token}"}
        try:
            with httpx.Client(
                base_url=f"{url}api/", headers=headers, timeout=600, trust_env=False
            ) as client:
                while not folder and is_busy(client):
                    time.sleep(0.2)
                yield client, link
        finally:
            process.send_signal(signal.SIGINT)


def is_busy(client: httpx.Client) -> bool:
    return client.get("progress").json()["job"]["running"]


def summary(what: str, milliseconds: list[float]) -> Row:
    median, high = np.percentile(milliseconds, [50, 95])
    return {"what": what, "times": len(milliseconds), "median_ms": median, "p95_ms": high}


def elapsed_ms(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return 1000 * (time.perf_counter() - start)


def copy_with_days() -> None:
    """`places`, a folder for each photographer, with the day in EXIF and no position."""
    for row in labelled("places"):
        exif, target = Image.Exif(), PHOTOS / row["photographer"] / Path(row["path"]).name
        exif[ExifTags.Base.Make], exif[ExifTags.Base.Model] = "Camera", row["photographer"]
        taken = f"{row['date'].replace('-', ':')} 12:00:00"
        exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = taken
        target.parent.mkdir(parents=True, exist_ok=True)
        Image.open(row["path"]).save(target, exif=exif, quality="keep")


def remove(library: Path) -> None:
    for path in library.parent.glob(f"{library.name}*"):
        path.unlink()


def indexing() -> list[Row]:
    """Clients search from the first moment of a first run to its end."""
    copy_with_days()
    remove(REAL)

    def searcher(number: int) -> list[tuple[float, bool]]:
        seen = []
        while is_busy(client):
            query = QUERIES[(number + len(seen)) % len(QUERIES)]
            reply = client.get("overview", params={"query": query})
            seen.append((1000 * reply.elapsed.total_seconds(), reply.is_error))
            time.sleep(PAUSE_SECONDS)
        return seen

    with serving(REAL, PHOTOS) as (client, _), ThreadPoolExecutor(CLIENTS) as pool:
        start = time.perf_counter()
        times, errors = zip(*itertools.chain(*pool.map(searcher, range(CLIENTS))), strict=True)
        seconds, photos = time.perf_counter() - start, client.get("status").json()["photos"]
    run = {"slowest_ms": max(times), "errors": sum(errors), "photos": photos, "seconds": seconds}
    return [summary(f"search by {CLIENTS} clients while indexing", list(times)) | run]


def time_verbs(client: httpx.Client, photos: int, originals: bool) -> list[Row]:
    """Each verb on other photos each time, after one call that is not counted."""
    chosen = np.random.default_rng(0).integers(1, photos - 40, REPEATS + 1).tolist()
    mixed = {"query": "a sunny beach in Europe before 2008", "top": 50}
    unseen = (f'answer(P) :- shows(P, "tram {time.time_ns()}").' for _ in chosen)
    lisbon = {"place": "Lisbon"}
    verbs: dict[str, Callable[[int], httpx.Response]] = {
        "progress": lambda _: client.get("progress"),
        "status": lambda _: client.get("status"),
        "find, labels with place and date": lambda _: client.get("find", params=mixed),
        "find, new free text": lambda _: client.get("find", params={"query": next(unseen)}),
        "find, similar photos": lambda n: client.get("find", params={"like": n, "top": 17}),
        "overview of all photos": lambda _: client.get("overview"),
        "captions of 40 tiles": lambda n: client.get("photos", params={"id": [*range(n, n + 40)]}),
        "thumbnail": lambda n: client.get(f"photos/{n % FULL_THUMBNAILS + 1}/thumbnail"),
        "show": lambda n: client.get(f"photos/{n}"),
        "review": lambda _: client.post("review", json={}),
        "label, album included": lambda n: client.post("label", json={"photos": [n]} | lisbon),
        "undo": lambda _: client.post("undo", json={}),
    }  # fmt: skip
    if originals:
        picture = next(PHOTOS.rglob("*.jpg")).read_bytes()
        verbs |= {
            "preview": lambda n: client.get(f"photos/{n}/preview"),
            "examine an upload": lambda _: client.post("uploads", content=picture),
            "report": lambda n: client.get(f"photos/{n}/report"),
        }
    rows = []
    for what, verb in verbs.items():
        times = [1000 * verb(n).raise_for_status().elapsed.total_seconds() for n in chosen]
        rows.append({"photos": photos} | summary(what, times[1:]))
    return rows


def verbs() -> list[Row]:
    with serving(REAL) as (client, _):
        photos = client.get("status").json()["photos"]
        rows = time_verbs(client, photos, originals=True)
        question = {"question": "What is happening here?"}
        asked = [client.post(f"photos/{photo}/ask", json=question) for photo in range(1, 5)]
        exported = client.get("export", params={"format": "csv"})
    for what, replies in (("ask", asked[1:]), ("export all as CSV", [exported])):
        times = [1000 * reply.raise_for_status().elapsed.total_seconds() for reply in replies]
        rows.append({"photos": photos} | summary(what, times))
    return rows


def build_large() -> None:
    """Real thumbnails; beyond those that steady scrolling reaches they are tiny, to save disk."""
    store = Store(LARGE)
    query_scale.build(store, Encoder(), LARGE_PHOTOS)
    jpegs: dict[bool, list[bytes]] = {True: [], False: []}
    for row, full in itertools.product(labelled("places")[:200], jpegs):
        image, jpeg = Image.open(row["path"]), io.BytesIO()
        image.thumbnail((384, 384) if full else (48, 48))
        image.save(jpeg, "JPEG", quality=72)
        jpegs[full].append(jpeg.getvalue())
    with store.writing():
        for photo in range(1, LARGE_PHOTOS + 1):
            store.files.put_picture(photo, b"", jpegs[photo <= FULL_THUMBNAILS][photo % 200])
    store.close()


@contextlib.contextmanager
def chromium() -> Iterator[Browser]:
    """A child of this process, so that it runs at the same priority; Playwright would detach it."""
    flags = ["--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking"]
    flags += ["--disable-component-update", "--no-first-run", "--remote-debugging-port=0"]
    flags += ["--blink-settings=primaryHoverType=2,availableHoverTypes=2"]  # as with a mouse
    with (
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile,
        sync_playwright() as playwright,
        subprocess.Popen(
            ["chromium", *flags, f"--user-data-dir={profile}", "about:blank"],
            stderr=subprocess.DEVNULL,
        ) as process,
    ):
        try:
            port = Path(profile, "DevToolsActivePort")
            while process.poll() is None and not (port.exists() and port.stat().st_size):
                time.sleep(0.1)
            address = f"http://127.0.0.1:{port.read_text().split()[0]}"
            yield playwright.chromium.connect_over_cdp(address)
        finally:
            process.terminate()


def time_page(link: str) -> list[Row]:
    with chromium() as browser:
        page = browser.new_page(viewport={"width": 1440, "height": 900})
        first_tile = page.locator("#hit-0 .name:not(:empty)")
        loads = [elapsed_ms(lambda: (page.goto(link), first_tile.wait_for())) for _ in range(4)]
        expect(page.locator("#count")).to_have_text(f"{LARGE_PHOTOS:,} photos")
        rows = [summary("page: load until the first tiles have captions", loads[1:])]
        for what, step in (("scrolling 2,400 px a second", 40), ("dragging end to end", 12_000)):
            frames = page.evaluate(SCROLL, step)
            late = {"late_frames": sum(frame > 25 for frame in frames)}
            rows.append(summary(f"page: frame while {what}", frames) | late)
        sorts = [
            elapsed_ms(lambda x=x: page.select_option("#sort", x)) for x in ["oldest", "newest"] * 3
        ]
        rows.append(summary("page: sort by date", sorts))
        page.goto(link)
        corrections = []
        for number, town in enumerate(["Porto", "Bergen", "Quito", "Osaka", "Lyon"]):
            page.locator(f"#hit-{number} .check").click()
            page.click("#correct-selection")
            page.fill(".sheet [name=place]", town)
            changed = page.locator(f"#hit-{number} .fact", has_text=town).wait_for
            corrections.append(
                elapsed_ms(lambda done=changed: (page.keyboard.press("Enter"), done()))
            )
        rows.append(
            summary("page: Save until the grid shows the correction and its album", corrections)
        )
    return [{"photos": LARGE_PHOTOS} | row for row in rows]


def scale() -> list[Row]:
    if not LARGE.exists():
        build_large()
    with serving(LARGE) as (client, link):
        rows = time_page(link)
        for _ in range(5):  # the page's corrections
            client.post("undo", json={}).raise_for_status()
        return rows + time_verbs(client, LARGE_PHOTOS, originals=False)


def review() -> list[Row]:
    """Give the true position of some photos, and score all the others."""
    truth = {
        Path(row["path"]).name: (float(row["lat"]), float(row["lon"])) for row in labelled("places")
    }
    rows = []
    for order in ("no answers", "queue", "least certain first", "random 1", "random 2", "random 3"):
        copy = WORK / "copy.sqlite"
        remove(copy)
        with Library(REAL) as library:
            library.backup(copy)
        with Library(copy) as library:
            before = library.find().overview()
            where = {photo: truth[path.name] for photo, path in library.paths(before.ids).items()}
            asked = []
            if order == "queue":
                asked = [doubt.photo for doubt in library.review(QUESTIONS)]
            elif order == "least certain first":
                asked = before.ids[np.argsort(-before.radius_km)[:QUESTIONS]].tolist()
            elif order.startswith("random"):
                asked = (
                    np.random.default_rng(int(order[-1]))
                    .permutation(before.ids)[:QUESTIONS]
                    .tolist()
                )
            for photo in asked:
                library.label(photo, place="{:.5f}, {:.5f}".format(*where[photo]))
            after = library.find().overview()
        off_km = distance_km(
            after.lat, after.lon, *np.array([where[x] for x in after.ids.tolist()]).T
        )
        others = off_km[~np.isin(after.ids, asked)]
        shares = {f"others_within_{km}_km": float(np.mean(others <= km)) for km in (25, 200)}
        rows.append({"order": order, "answers": len(asked)} | shares)
    remove(copy)
    return rows


def main() -> None:
    parts = {part.__name__: part for part in (indexing, verbs, scale, review)}
    WORK.mkdir(parents=True, exist_ok=True)
    for name in sys.argv[1:] or parts:
        publish(f"web_{name}", parts[name]())


if __name__ == "__main__":
    main()
