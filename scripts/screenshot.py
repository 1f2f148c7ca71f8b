"""Makes docs/screenshot.jpg from public-domain FSA/OWI and DOCUMERICA photos.

python -m scripts.screenshot [QUERY]
"""

import shutil
import sys
import tempfile
from pathlib import Path
from urllib.parse import urlencode

from benchmarks.harness import labelled
from benchmarks.web import chromium, serving
from photolore.library import Library

TARGET = Path(__file__).parents[1] / "docs" / "screenshot.jpg"
QUERY = "people in the United States before 1980"
FULL_PICTURES = "(images) => Promise.all(images.map((image) => image.decode()))"


def stock(folder: Path) -> Path:
    """A library of two boxes, with the dates entered of the few photos whose year is known."""
    dated = {}
    for number, row in enumerate(labelled("dates/us_government"), 1):
        box = "Box A" if int(row["year"] or row["year_min"]) < 1950 else "Box B"
        target = folder / "scans" / box / f"scan-{number:04}.jpg"
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(row["path"], target)
        if row["year"]:
            dated[target] = row["year"]
    with Library(folder / "library.sqlite") as library:
        library.index(folder / "scans", scans=True)
        for path, year in dated.items():
            library.label(path, date=year)
        return library.path


def main() -> None:
    with (
        tempfile.TemporaryDirectory() as folder,
        serving(stock(Path(folder))) as (_, link),
        chromium() as browser,
    ):
        page = browser.new_page(viewport={"width": 1360, "height": 830}, device_scale_factor=1.25)
        page.set_default_timeout(300_000)
        with page.expect_response("**/map/towns?*"):
            page.goto(f"{link}&{urlencode({'q': ' '.join(sys.argv[1:]) or QUERY})}")
        page.locator("#hit-0 .name:not(:empty)").wait_for()
        page.locator(".tile img").evaluate_all(FULL_PICTURES)
        page.wait_for_timeout(3000)  # the map's finer outlines
        page.screenshot(path=TARGET, type="jpeg", quality=80)


if __name__ == "__main__":
    main()
