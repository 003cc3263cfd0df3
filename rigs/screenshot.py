"""Takes the README's picture from a real `lowtide up --demo`: `python -m rigs.screenshot docs/fleet.png`."""

import re
import sys

from playwright.sync_api import sync_playwright

from rigs.browser import QUIET, require_chromium
from rigs.fleet import open_fleet

PATIENCE_MS = 120_000


def main(path: str) -> None:
    with sync_playwright() as playwright, open_fleet(LOWTIDE_SLOT_SECONDS=None) as fleet:
        browser = playwright.chromium.launch(executable_path=require_chromium(), args=QUIET)
        page = browser.new_page(viewport={"width": 1280, "height": 800})
        [up] = fleet.define_up("--demo").start().servers["up"]
        page.goto(re.search(r"Dashboard: (\S+)", up.out + up.err)[1])
        # Halfway: some of the sample jobs have a receipt, and others are still to end.
        page.locator(".timeline:has(a.job:not(.ended)) a.job.ended").nth(2).wait_for(timeout=PATIENCE_MS)
        page.screenshot(path=path, full_page=True)


if __name__ == "__main__":
    main(sys.argv[1])
