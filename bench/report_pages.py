"""report_pages.py FOLDER: times, in headless Chromium, how soon each page of a report can be used."""

import shutil
import sys
import time
from pathlib import Path

from playwright.sync_api import sync_playwright  # type: ignore[import-not-found]

# A page is usable once its search box is there and two frames have been drawn.
DRAWN = "() => new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))"


def main() -> None:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for file in sorted(Path(sys.argv[1]).resolve().glob("*.html")):
            page = browser.new_page()
            start = time.perf_counter()
            page.goto(file.as_uri())
            page.wait_for_selector("input[type=search]")
            page.evaluate(DRAWN)
            print(f"{file.name}: usable after {time.perf_counter() - start:.2f} s")
            page.close()


if __name__ == "__main__":
    main()
