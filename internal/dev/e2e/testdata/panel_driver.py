"""Works a page for panel_truth_test.go. Each line of input is a step, and gets a line in answer."""

from __future__ import annotations

import json
import sys
from collections.abc import Callable

from lab_page import BROWSER_FLAGS, PATIENCE_MS
from playwright.sync_api import Error, Page, expect, sync_playwright


def steps_on(page: Page) -> dict[str, Callable[..., object]]:
    def download(selector: str, path: str) -> str:
        with page.expect_download() as started:
            page.locator(selector).click()
        started.value.save_as(path)
        return started.value.suggested_filename

    def await_answer(route: str) -> None:
        page.wait_for_event("request", lambda sent: route in sent.url).response()

    def has(selector: str, text: str) -> None:
        expect(page.locator(selector)).to_contain_text(text, use_inner_text=True)

    def lacks(selector: str, text: str) -> None:
        expect(page.locator(selector)).not_to_contain_text(text, use_inner_text=True)

    return {
        "open": lambda url: page.goto(url) and None,
        "resize": lambda width, high: page.set_viewport_size({"width": width, "height": high}),
        "has": has,
        "lacks": lacks,
        "shown": lambda selector, n: expect(page.locator(f"{selector}:visible")).to_have_count(n),
        "click": lambda selector: page.locator(selector).click(),
        "double click": lambda selector: page.locator(selector).dblclick(),
        "point at": lambda selector: page.locator(selector).hover(),
        "evaluate": page.evaluate,
        "download": download,
        "await answer": await_answer,
    }


def main(_binary: str, browser_path: str) -> None:
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=browser_path, args=BROWSER_FLAGS)
        page = browser.new_page(viewport={"width": 1280, "height": 900})
        page.set_default_timeout(PATIENCE_MS)
        faults: list[str] = []
        page.on("pageerror", lambda error: faults.append(str(error)))
        steps = steps_on(page)
        for line in sys.stdin:
            name, *arguments = json.loads(line)
            value = None
            try:
                value = steps[name](*arguments)
            except (AssertionError, Error) as error:
                faults.append(str(error))
            print(json.dumps({"value": value, "faults": faults}), flush=True)
            faults.clear()
        browser.close()


if __name__ == "__main__":
    main(*sys.argv[1:])
