"""A user runs cells in JupyterLab, in a real browser, while an agent reads them through MCP."""

from __future__ import annotations

import asyncio
import re
import sys
from pathlib import Path

import nbformat
from mcp import Client
from mcp.types import ImageContent
from mcp_agent import call, connect, wait_until_heard
from playwright.async_api import Locator, Page, async_playwright, expect

NOTEBOOK = "analysis.ipynb"
PATIENCE_MS = 90_000

CELLS = [
    """\
import os, time
import matplotlib.pyplot as plt
def wait_for(path):
    while not os.path.exists(path):
        time.sleep(0.01)
readings = [3, 1, 4]""",
    """\
stage = "half drawn"
plt.plot(readings)
print("started", flush=True)
wait_for("looked")
print("still running", flush=True)
wait_for("finish")
plt.plot(readings[::-1])
stage = f"{len(plt.gca().lines)} lines"
print(stage)""",
    "sum(readings)",
]

BROWSER_FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


def write_notebook() -> None:
    notebook = nbformat.v4.new_notebook(
        cells=[nbformat.v4.new_code_cell(code) for code in CELLS],
        metadata={"kernelspec": {"name": "python3", "display_name": "Python 3"}},
    )
    nbformat.write(notebook, NOTEBOOK)


async def run_cell(page: Page, index: int) -> Locator:
    cell = page.locator(".jp-Notebook .jp-CodeCell").nth(index)
    await cell.locator(".cm-content").click()
    await page.keyboard.press("Shift+Enter")
    return cell


async def expect_prompt(cell: Locator, mark: str) -> None:
    await expect(cell.locator(".jp-InputPrompt")).to_have_text(f"[{mark}]:")


async def expect_kernel(page: Page, status: str) -> None:
    indicator = page.locator(".jp-Notebook-ExecutionIndicator")
    await expect(indicator).to_have_attribute("data-status", status)
    # Unlike the indicator, this does not say "idle" before there is a kernel.
    await expect(page.locator("#jp-main-statusbar")).to_contain_text(f"| {status.title()}")


async def work(page: Page, agent: Client) -> None:
    await expect_kernel(page, "idle")
    await expect_prompt(await run_cell(page, 0), "1")

    cell = await run_cell(page, 1)
    output = cell.locator(".jp-OutputArea")
    await expect(output).to_contain_text("started")
    await call(agent, "list_variables", {}, NOTEBOOK, "busy", "stage: str = 'half drawn'")
    await call(agent, "inspect_variable", {"name": "readings"}, "[3, 1, 4]")
    await call(agent, "get_stack", {}, "wait_for", "'looked'")
    await call(agent, "get_activity", {}, "plt.plot(readings)")

    # IOPub keeps its order: with this line, the page has had any status that looking caused.
    Path("looked").touch()
    await expect(output).to_contain_text("still running")
    await expect_kernel(page, "busy")
    await expect_prompt(cell, "*")

    Path("finish").touch()
    await expect_prompt(cell, "2")
    await expect_kernel(page, "idle")
    await expect(output).to_have_text(re.compile(r"^started\s+still running\s+2 lines\s*$"))
    await expect(output.locator("img")).to_have_count(1)

    last = await run_cell(page, 2)
    await expect_prompt(last, "3")
    await expect(last.locator(".jp-OutputArea-output")).to_have_text("8")

    await wait_until_heard(agent, "sum(readings)")
    await call(agent, "get_activity", {}, "2 lines")
    result = await call(agent, "get_images", {}, "Captured 1 image(s)", "In[2]")
    [image] = [block for block in result.content if isinstance(block, ImageContent)]
    shown = await output.locator("img").get_attribute("src")
    assert shown and shown.strip() == f"data:image/png;base64,{image.data}", "not the page's plot"


async def main(binary: str, browser_path: str, url: str, token: str) -> None:
    write_notebook()
    expect.set_options(timeout=PATIENCE_MS)
    # The agent is there first, and has to notice the kernel that the page starts.
    async with connect(binary) as agent, async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=browser_path, args=BROWSER_FLAGS)
        page = await browser.new_page(viewport={"width": 1280, "height": 1600})
        page.set_default_timeout(PATIENCE_MS)
        await page.goto(f"{url}/lab/tree/{NOTEBOOK}?token={token}")
        await work(page, agent)
        await browser.close()


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
