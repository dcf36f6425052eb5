"""Draw the chart on stdin to stdout: Vega and Vega-Lite as SVG, SVG and Plotly as PNG.

The arguments are the chart's format and the workspace.
"""

from __future__ import annotations

import asyncio
import json
import os
import signal
import sys
from importlib import import_module
from pathlib import Path
from typing import Any

NOT_INSTALLED = 69
# Twice kerneltap's deadline, for when it was killed before it could end this process.
ORPHAN_SECONDS = 60
MAX_SIDE = 1568
MAX_LAYOUT_SIDE = 10_000

# The page may run its own scripts and show what it already holds.
POLICY = (
    "default-src 'none'; script-src file: blob: 'unsafe-eval' 'unsafe-inline'; "
    "style-src 'unsafe-inline'; img-src data: blob:; font-src data:; connect-src data: blob:"
)
OFFLINE = [
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--no-proxy-server",
    "--disable-background-networking",
    "--disable-extensions",
]


def inside(path: str, folder: str) -> bool:
    return (os.path.realpath(path) + os.sep).startswith(os.path.realpath(folder) + os.sep)


def forget_workspace(workspace: str) -> None:
    """An editable install puts the workspace on the path. An environment kept there stays."""
    sys.path[:] = [
        entry
        for entry in sys.path
        if not inside(entry, workspace)
        or os.path.basename(entry) == "site-packages"
        or inside(entry, os.path.dirname(os.__file__))
    ]


def need(name: str) -> Any:
    try:
        return import_module(name)
    except ModuleNotFoundError:
        sys.exit(NOT_INSTALLED)


def offline_kaleido(sandbox: bool) -> Any:
    plotly, kaleido = need("plotly"), need("kaleido")
    chromium = need("choreographer.browsers").Chromium  # Kaleido before 1.0 has none
    # Given its path, Kaleido does not fall back on a copy from the network.
    library = Path(plotly.__file__).parent / "package_data" / "plotly.min.js"
    page = kaleido.PageGenerator(plotly=(library.as_uri(), "utf-8"), mathjax=False)
    page.header += f'<meta http-equiv="Content-Security-Policy" content="{POLICY}">'

    def get_cli(self: Any) -> list[str]:
        return [*chromium.get_cli(self), *OFFLINE]

    def get_popen_args(self: Any) -> dict[str, Any]:
        # In a session of its own, Chrome would outlive the deadline.
        return {**chromium.get_popen_args(self), "start_new_session": False}

    browser = type("Offline", (chromium,), {"get_cli": get_cli, "get_popen_args": get_popen_args})
    drawer = kaleido.Kaleido(page_generator=page, browser_cls=browser, enable_sandbox=sandbox)
    # Reloading the page for a next chart takes a fifth of the time, and there is none.
    drawer._return_kaleido_tab = lambda tab: asyncio.sleep(0)
    return drawer


async def draw_plotly(figure: dict[str, Any]) -> bytes:
    layout = figure["layout"] = figure["layout"] or {}
    figure["data"] = figure["data"] or []
    width = min(layout.get("width") or 700, MAX_LAYOUT_SIDE)
    height = min(layout.get("height") or 500, MAX_LAYOUT_SIDE)
    scale = min(1, MAX_SIDE / max(width, height))
    options = {"format": "png", "width": width, "height": height, "scale": scale}
    sandbox = sys.platform == "win32" or os.geteuid() != 0  # Chrome has none for root
    async with offline_kaleido(sandbox) as browser:
        return bytes(await browser.calc_fig(figure, opts=options))


def draw(kind: str, chart: str) -> bytes:
    if kind == "plotly":
        return asyncio.run(draw_plotly(json.loads(chart)))
    converter = need("vl_convert")
    if kind == "svg":
        return bytes(converter.svg_to_png(chart))
    to_svg = converter.vega_to_svg if kind == "vega" else converter.vegalite_to_svg
    return str(to_svg(chart, allowed_base_urls=[])).encode()


def main() -> None:
    kind, workspace = sys.argv[1:]
    forget_workspace(workspace)
    if sys.platform != "win32":
        signal.alarm(ORPHAN_SECONDS)
    # What a library prints must not get into the picture.
    with os.fdopen(os.dup(1), "wb") as output:
        os.dup2(2, 1)
        try:
            output.write(draw(kind, sys.stdin.buffer.read().decode()))
        except Exception as error:
            sys.exit(" ".join(f"{type(error).__name__}: {error}".split())[:1000])


if __name__ == "__main__":
    main()
