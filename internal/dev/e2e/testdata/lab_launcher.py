"""A user picks the kerneltap kernel in JupyterLab, and works before any agent has started."""

from __future__ import annotations

import asyncio
import os
import re
import sys
import time

import psutil
from lab_page import BROWSER_FLAGS, PATIENCE_MS, expect_kernel, expect_prompt
from mcp.types import ImageContent, TextContent
from mcp_agent import call, connect, wait_until_heard
from playwright.async_api import Locator, Page, async_playwright, expect


async def run_new_cell(page: Page, code: str) -> Locator:
    cells = page.locator(".jp-Notebook .jp-CodeCell")
    cell = cells.nth(await cells.count() - 1)
    await cell.locator(".cm-content").fill(code)
    await page.keyboard.press("Shift+Enter")
    return cell


async def plot(page: Page, values: list[int]) -> str | None:
    cell = await run_new_cell(page, f"import matplotlib.pyplot as plt; plt.plot({values});")
    await expect_prompt(cell, "1")
    return await cell.locator(".jp-OutputArea img").get_attribute("src")


async def kernel_menu(page: Page, command: str) -> None:
    await page.get_by_role("menuitem", name="Kernel", exact=True).click()
    await page.locator(f'.lm-Menu-item[data-command="kernelmenu:{command}"]').click()


def kernel_processes() -> dict[int, list[str]]:
    """Returns whatever names a connection file of this server: its kernel and the recorder."""
    prefix = os.path.join(os.environ["JUPYTER_RUNTIME_DIR"], "kernel-")
    return {
        process.pid: process.info["cmdline"]
        for process in psutil.process_iter(["cmdline"])
        if any(prefix in argument for argument in process.info["cmdline"] or ())
    }


async def work(page: Page) -> list[str | None]:
    card = '.jp-LauncherCard[data-category="Notebook"]'
    await page.locator(card, has_text="Python 3 (kerneltap)").click()
    await expect_kernel(page, "idle")
    first = await plot(page, [3, 1, 4])

    cell = await run_new_cell(page, "import time; print('asleep', flush=True); time.sleep(600)")
    await expect(cell.locator(".jp-OutputArea")).to_contain_text("asleep")
    await kernel_menu(page, "interrupt")
    await expect(cell.locator(".jp-OutputArea")).to_contain_text("KeyboardInterrupt")

    await kernel_menu(page, "restart")
    async with page.expect_response(re.compile(r"/restart")):
        await page.locator(".jp-Dialog .jp-mod-accept").click()
    await expect_kernel(page, "idle")
    second = await plot(page, [2, 7, 1, 8])

    debugger = page.locator(".jp-DebuggerBugButton")
    await debugger.click()
    await expect(debugger).to_have_attribute("aria-pressed", "true")
    return [first, second]


async def ask_agent(binary: str, shown: list[str | None]) -> None:
    async with connect(binary) as agent:
        await wait_until_heard(agent, "[2, 7, 1, 8]")
        result = await call(agent, "get_images", {}, "Captured 2 image(s)")
    images = [block.data for block in result.content if isinstance(block, ImageContent)]
    assert [f"data:image/png;base64,{data}" for data in images] == [
        source and source.strip() for source in shown
    ], "not the page's plots"
    text = "\n".join(block.text for block in result.content if isinstance(block, TextContent))
    marks = ["restart" in line for line in text.splitlines() if "In[1]" in line]
    assert marks == [True, False], text


async def edit_through_the_wheels_extension(binary: str, page: Page) -> None:
    edits = [{"op": "insert", "source": "from_the_agent = 1"}]
    async with connect(binary) as agent:
        arguments: dict[str, object] = {"path": "Untitled.ipynb", "edits": edits}
        await call(agent, "edit_cells", arguments, "in the user's tab")
    await expect(page.locator(".jp-Notebook")).to_contain_text("from_the_agent = 1")


async def main(binary: str, browser_path: str, url: str, token: str) -> None:
    expect.set_options(timeout=PATIENCE_MS)
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=browser_path, args=BROWSER_FLAGS)
        page = await browser.new_page(viewport={"width": 1280, "height": 2000})
        page.set_default_timeout(PATIENCE_MS)
        await page.goto(f"{url}/lab?token={token}")
        await ask_agent(binary, await work(page))
        await edit_through_the_wheels_extension(binary, page)

        assert sum("record" in line for line in kernel_processes().values()) == 1
        await kernel_menu(page, "shutdown")
        deadline = time.monotonic() + PATIENCE_MS / 1000
        while left := kernel_processes():
            assert time.monotonic() < deadline, f"still running after the shutdown: {left}"
            await asyncio.sleep(0.1)
        await browser.close()


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
