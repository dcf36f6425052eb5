"""The panel is left open on an idle remote kernel whose notebook was never saved."""

from __future__ import annotations

import sys

from lab_page import BROWSER_FLAGS, PATIENCE_MS
from playwright.sync_api import expect, sync_playwright

# Longer than the page waits before it repeats a request that failed.
WATCH_MS = 7000


def main(_binary: str, browser_path: str, url: str) -> None:
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=browser_path, args=BROWSER_FLAGS)
        page = browser.new_page()
        asked: list[str] = []
        page.on("request", lambda sent: asked.append(sent.url) if "/check?" in sent.url else None)
        page.goto(url)
        expected = {"#variables": "progress", "#check": "never saved", "#activity": "progress"}
        for section, text in expected.items():
            expect(page.locator(section)).to_contain_text(text)
        # Recovering the history is a change, which the page rightly follows up.
        for _ in range(PATIENCE_MS // WATCH_MS):
            asked.clear()
            page.wait_for_timeout(WATCH_MS)
            if not asked:
                break
        assert not asked, asked
        browser.close()


if __name__ == "__main__":
    main(*sys.argv[1:])
