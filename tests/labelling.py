"""A labeller in a process of its own, and its page in a real browser, driven as a user would."""

import re
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager
from functools import partial

from playwright.sync_api import expect, sync_playwright

_EDITOR = "(await import('./main.js'))"


class Labeller:
    """`yolo-temporal label` with these keys. It can be killed, and started again at the same address."""

    def __init__(self, **keys):
        self._keys = {"port": 0, "browser": False, **keys}
        self.start()

    def start(self):
        command = [sys.executable, "-m", "ultralytics_temporal", "label", *(f"{k}={v}" for k, v in self._keys.items())]
        heed_ctrl_c = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # which a shell's background job ignores
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE, encoding="utf-8", preexec_fn=heed_ctrl_c)
        found = next(filter(None, (re.search(r"http://[\d.]+:(\d+)", line) for line in self.process.stdout)))
        self.url, self._keys["port"] = found[0], found[1]

    def kill(self):
        self.process.kill()
        self.process.wait()
        self.process.stdout.close()


@contextmanager
def chromium():
    flags = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags)


class Page:
    """One tab. Places are in the pixels of the frame."""

    def __init__(self, browser, url):
        self.tab = browser.new_page(viewport={"width": 1280, "height": 800})
        self.errors = []
        self.tab.on("pageerror", self.errors.append)
        self.tab.goto(url)
        self._loaded()

    def reload(self):
        self.tab.reload()
        self._loaded()

    def text(self, element_id):
        return self.tab.locator(f"#{element_id}").text_content()

    def wait_for(self, element_id, text, seconds=20):
        expect(self.tab.locator(f"#{element_id}")).to_contain_text(text, timeout=1000 * seconds)

    def saved(self):
        expect(self.tab.locator("#saved")).to_have_text("Saved", timeout=20_000)

    def press(self, *keys):
        for key in keys:
            self.tab.keyboard.press(key)
        self._settle()

    def go(self, frame):
        self.press("g")
        self.press(*str(frame), "Enter")

    def open_clip(self, index):
        self.tab.select_option("#clip", index=index)
        self._settle()

    def on_screen(self, x, y):
        return self.tab.evaluate(
            f"""async (place) => {{
                const {{ camera, canvas }} = {_EDITOR}.stage;
                const [{{ x, y }}, {{ left, top }}] = [camera.toCanvas(place), canvas.getBoundingClientRect()];
                return [left + x, top + y];
            }}""",
            {"x": float(x), "y": float(y)},
        )

    def click(self, x, y):
        self.tab.mouse.click(*self.on_screen(x, y))
        self._settle()

    def drag(self, x1, y1, x2, y2, button="left"):
        start, end = self.on_screen(x1, y1), self.on_screen(x2, y2)
        self.tab.mouse.move(*start)
        self.tab.mouse.down(button=button)
        self.tab.mouse.move(*end, steps=2)
        self.tab.mouse.up(button=button)
        self._settle()

    def colour_at(self, x, y):
        """The R, G and B that the user sees at a place of the frame."""
        return self.tab.evaluate(
            f"""async (place) => {{
                const {{ camera, canvas }} = {_EDITOR}.stage;
                const {{ x, y }} = camera.toCanvas(place);
                return [...canvas.getContext("2d").getImageData(x, y, 1, 1).data].slice(0, 3);
            }}""",
            {"x": float(x), "y": float(y)},
        )

    def _loaded(self):
        self.wait_for("state", "Frame")
        self._settle()

    def _settle(self):
        """Wait until the page has done what it was asked, and drawn it."""
        self.tab.evaluate(
            f"async () => {{ await {_EDITOR}.editor.run(() => {{}}); await new Promise(requestAnimationFrame) }}"
        )
