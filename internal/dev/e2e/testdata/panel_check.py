"""A user reads the panel's check in a real browser, mends the notebook and checks again."""

from __future__ import annotations

import sys

from lab_page import BROWSER_FLAGS, PATIENCE_MS
from playwright.sync_api import expect, sync_playwright


def main(_binary: str, browser_path: str, url: str) -> None:
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=browser_path, args=BROWSER_FLAGS)
        page = browser.new_page()
        page.goto(url)
        section = page.locator("#check")
        expect(section).to_contain_text("Run All will fail in cell 1")
        expect(section).to_contain_text("rate = '<b>0.2</b>'")

        print("The notebook may be saved now.", flush=True)
        sys.stdin.read()
        section.get_by_role("button", name="Check again").click()
        expect(section).to_contain_text("The kernel agrees")
        expect(section.locator("li")).to_have_count(0)
        browser.close()


if __name__ == "__main__":
    main(*sys.argv[1:])
