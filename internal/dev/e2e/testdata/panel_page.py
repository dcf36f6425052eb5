"""A user uses the panel in a real browser, while they run cells and an agent asks to."""

from __future__ import annotations

import asyncio
import os
import re
import sys
from pathlib import Path
from urllib.parse import urlsplit

from jupyter_client.asynchronous.client import AsyncKernelClient
from lab_page import BROWSER_FLAGS, PATIENCE_MS
from mcp import Client, StdioServerParameters
from mcp_agent import call, text_of
from playwright.async_api import Browser, Page, async_playwright, expect

SCRIPT = "<script>alert(1)</script>"
SVG = (
    '<svg xmlns="http://www.w3.org/2000/svg" width="40" height="30" onload="alert(2)">'
    f'{SCRIPT}<rect width="9" height="9"/></svg>'
)

# Each clicks in the very task that shows or moves the button, so no timing is involved.
CLICK_AS_IT_APPEARS = """() => new MutationObserver((_, observer) => {
    observer.disconnect();
    document.querySelector("#approvals .approve").click();
}).observe(document.querySelector("#approvals ul"), {childList: true})"""
CLICK_AS_IT_MOVES = """button => {
    button.closest("li").style.marginTop = "40px";
    button.click();
}"""


async def run(kernel: AsyncKernelClient, code: str) -> None:
    reply = await kernel.execute_interactive(code, output_hook=lambda _: None, timeout=60)
    assert reply["content"]["status"] == "ok", reply["content"]


async def check_plot(page: Page, kernel: AsyncKernelClient) -> None:
    await expect(page.locator("#gallery")).to_contain_text("Plots appear here")
    await run(kernel, "import PIL.Image\nPIL.Image.new('RGB', (64, 48), 'red')")
    await expect(page.locator("#gallery img")).to_have_js_property("naturalWidth", 64)

    enlarge = page.get_by_role("button", name="Enlarge")
    await enlarge.press("Enter")
    await expect(page.locator("dialog img")).to_be_visible()
    await page.keyboard.press("Escape")
    await expect(enlarge).to_be_focused()


async def check_charts(page: Page, kernel: AsyncKernelClient) -> None:
    newest = page.locator("#gallery li").first
    show = "display({{'application/vnd.vegalite.v6+json': {}}}, raw=True)"
    await run(kernel, show.format({"mark": "bar", "data": {"url": "sales.csv"}}))
    await expect(newest).to_contain_text("its data is at sales.csv")
    await run(kernel, show.format({"mark": "bar", "title": "<script>alert(1)</script>"}))
    await expect(newest.locator("img")).to_have_attribute("src", re.compile("^data:image/png"))
    await expect(newest.locator("img")).to_have_js_property("naturalWidth", 640)
    await expect(newest).not_to_contain_text("Drawing")


async def check_updates_keep_the_place(page: Page, kernel: AsyncKernelClient) -> None:
    # The cell may first come from the kernel's history, in a row that is then replaced.
    await expect(page.locator("#activity .facts")).to_have_text([re.compile("^1 plot")])
    await page.locator("#activity .code").select_text()
    focused = page.locator("#kernels .select[aria-pressed=true]")
    await focused.focus()
    await run(kernel, "later = 6 * 7")
    await expect(page.locator("#activity")).to_contain_text("later = 6 * 7")
    await expect(page.locator("#variables")).to_contain_text("42")
    await expect(focused).to_be_focused()
    selected = await page.evaluate("getSelection().toString()")
    assert "PIL.Image.new" in selected, (selected, await page.locator("#activity").inner_text())


async def check_a_hidden_page_reads_no_kernel(page: Page, kernel: AsyncKernelClient) -> None:
    async def wait_for_polls(count: int) -> None:
        for _ in range(count):
            await page.wait_for_event("request", lambda sent: sent.url.endswith("/approvals"))

    # A headless page is never hidden of itself.
    hide = "value => { Object.defineProperty(document, 'hidden', {value, configurable: true}) }"
    await page.evaluate(hide, True)
    await wait_for_polls(1)
    asked: list[str] = []
    page.on("request", lambda sent: asked.append(urlsplit(sent.url).path))
    await run(kernel, "unseen = 1")
    await wait_for_polls(5)
    assert set(asked) == {"/api/approvals"}, asked
    await page.evaluate(hide, False)
    await expect(page.locator("#variables")).to_contain_text("unseen")


async def check_markup_stays_text(page: Page, kernel: AsyncKernelClient) -> None:
    await run(
        kernel,
        f"markup = {SCRIPT!r}\nprint(markup)\n"
        "display({'text/html': markup, 'text/plain': markup}, raw=True)\n"
        f"display({{'image/svg+xml': {SVG!r}}}, raw=True)",
    )
    await expect(page.locator("#variables")).to_contain_text(SCRIPT)
    await expect(page.locator("#activity .output").first).to_contain_text(SCRIPT)
    await expect(page.locator("#kernels")).to_contain_text("<script>alert(1)<b>.ipynb")

    await expect(page.locator("#gallery img").first).to_have_js_property("naturalWidth", 40)
    await page.get_by_role("button", name="Enlarge").first.click()
    await expect(page.locator("dialog img")).to_have_attribute("src", re.compile("^data:image/svg"))
    async with page.expect_download() as started:
        await page.locator("#enlarged").get_by_role("button", name="Save").click()
    download = await started.value
    assert download.suggested_filename.endswith(".svg")
    assert Path(await download.path()).read_text() == SVG
    await page.get_by_role("button", name="Close").click()


async def check_approvals(page: Page, kernel: AsyncKernelClient, agent: Client) -> None:
    async def refused(code: str, why: str) -> None:
        text = text_of(await agent.call_tool("execute_code", {"code": code}))
        assert why in text, text

    decisions: list[str] = []
    page.on("request", lambda sent: decisions.append(sent.url) if sent.method == "POST" else None)
    approve = page.get_by_role("button", name="Approve")
    code = f"ran = 'by the agent'  # {SCRIPT}\nprint(later + 1)"

    await page.evaluate(CLICK_AS_IT_APPEARS)
    await refused(code, "APPROVAL_REQUIRED")
    await expect(page.locator("#approvals pre")).to_have_text(code)
    await expect(page).to_have_title("(1) kerneltap")
    await expect(approve).to_be_enabled()
    await approve.evaluate(CLICK_AS_IT_MOVES)
    await expect(approve).to_be_enabled()
    assert not decisions, "a stray click counted"
    await run(kernel, "assert 'ran' not in globals()")

    await approve.press("Enter")
    await expect(page.locator("#approvals")).to_be_hidden()
    await call(agent, "execute_code", {"code": code}, "43")
    await expect(page.locator("#activity [data-by=agent]")).to_contain_text(SCRIPT)
    await expect(page.locator("#variables")).to_contain_text("by the agent")
    await expect(page.locator("#calls li").first).to_contain_text("approved")

    await refused("del ran", "APPROVAL_REQUIRED")
    await page.get_by_role("button", name="Deny").click()
    await expect(page.locator("#approvals")).to_be_hidden()
    await refused("del ran", "DENIED")
    await run(kernel, "assert ran")


async def check_strangers_are_refused(browser: Browser, url: str) -> None:
    base, token = url.split("#token=")
    page = await browser.new_page()
    for address in (base, f"{base}#token=wrong"):
        await page.goto("about:blank")
        await page.goto(address)
        await expect(page.get_by_role("alert")).to_contain_text("token is missing or wrong")
        await expect(page.locator("#kernels li")).to_have_count(0)

    await page.goto(url)
    await expect(page.locator("#kernels [aria-pressed=true]")).to_have_count(1)

    async def serve(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        await reader.read(65536)
        writer.write(b"HTTP/1.0 200 OK\r\nContent-Type: text/html\r\n\r\n<p>Another origin")
        writer.close()

    async with await asyncio.start_server(serve, "127.0.0.1", 0) as other:
        await page.goto(f"http://127.0.0.1:{other.sockets[0].getsockname()[1]}/")
        outcome = await page.evaluate(
            """([url, token]) => fetch(url, {headers: {Authorization: `Bearer ${token}`}})
                .then(() => "read", () => "refused")""",
            [f"{base}api/kernels", token],
        )
        assert outcome == "refused"
        await page.close()


async def main(binary: str, browser_path: str, url: str, connection_file: str) -> None:
    expect.set_options(timeout=PATIENCE_MS)
    kernel = AsyncKernelClient(connection_file=connection_file)
    kernel.load_connection_file()
    kernel.start_channels(hb=False)
    await kernel.wait_for_ready(timeout=60)
    # The default policy, and a host that cannot ask: requests go to the queue.
    server = StdioServerParameters(command=binary, args=["mcp"], env=dict(os.environ))
    async with Client(server, read_timeout_seconds=60) as agent, async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=browser_path, args=BROWSER_FLAGS)
        page = await browser.new_page(viewport={"width": 1280, "height": 1000})
        page.set_default_timeout(PATIENCE_MS)
        faults: list[str] = []
        hosts: set[str] = set()
        page.on("dialog", lambda dialog: faults.append(f"a script ran: {dialog.message}"))
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("popup", lambda popup: faults.append(f"{popup.url} was opened"))
        page.on("request", lambda sent: hosts.add(urlsplit(sent.url).netloc))

        await page.goto(url)
        await expect(page).to_have_url(url.split("#")[0])
        await page.reload()
        await check_plot(page, kernel)
        await check_updates_keep_the_place(page, kernel)
        await check_a_hidden_page_reads_no_kernel(page, kernel)
        await check_markup_stays_text(page, kernel)
        await check_charts(page, kernel)
        await check_approvals(page, kernel, agent)
        await expect(page.locator("body :is(script, svg, b, iframe)")).to_have_count(0)
        await check_strangers_are_refused(browser, url)

        print("The server may be stopped now.", flush=True)
        await asyncio.to_thread(sys.stdin.read)
        await expect(page.get_by_role("alert")).to_contain_text("does not answer")
        assert not faults, faults
        assert hosts - {""} == {urlsplit(url).netloc}, hosts
        await browser.close()
    kernel.stop_channels()


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
