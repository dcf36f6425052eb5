"""Plays the user at a browser. Reads one JSON command to a line, and prints one JSON answer."""

from __future__ import annotations

import json
import sys
from typing import Any

from playwright.sync_api import Browser, Error, Page, sync_playwright

PATIENCE_MS = 90_000
FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


def obey(browser: Browser, pages: list[Page], page: int, name: str, args: list[Any]) -> Any:
    if name == "new":
        context = browser.new_context(viewport={"width": 1100, "height": 800})
        context.set_default_timeout(PATIENCE_MS)
        pages.append(context.new_page())
        # A page with unsaved work asks before it is left.
        pages[-1].on("dialog", lambda dialog: dialog.accept())
        pages[-1].on("pageerror", lambda error: print(error.stack, file=sys.stderr, flush=True))
        return len(pages) - 1
    at = pages[page]
    if name == "evaluate":
        return at.evaluate(*args)
    if name == "wait":
        at.wait_for_function(args[0], arg=args[1], polling=50)
    elif name == "type":
        at.keyboard.type(args[0], delay=args[1])
    elif name == "press":
        at.keyboard.press(*args)
    elif name == "screenshot":
        at.screenshot(path=args[0])
    elif name == "offline":
        at.context.set_offline(*args)
    else:
        getattr(at, name)(*args)
    return None


def main() -> None:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=sys.argv[1], args=FLAGS)
        pages: list[Page] = []
        for line in sys.stdin:
            answer: dict[str, Any]
            try:
                answer = {"value": obey(browser, pages, **json.loads(line))}
            except Error as error:
                answer = {"failure": str(error)}
            print(json.dumps(answer), flush=True)
        browser.close()


if __name__ == "__main__":
    main()
