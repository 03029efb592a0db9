"""The labeller in Chromium on an hour of 1080p H.264 that is labelled throughout: from a key to the drawn frame.

python benchmarks/labeller.py any_video.mp4
"""

import argparse
import random
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import psutil
from common import SIZES, looped_copy, resized_copy

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from labelling import Labeller, Page, chromium

STEPS, JUMPS, EDITS = 200, 30, 20
# Each action follows the last at once, so nothing is fetched ahead while a user would be looking.
TIMED = """async (actions) => {
    const { editor } = await import("./main.js");
    const times = [];
    for (const action of actions) {
        const start = performance.now();
        if (typeof action === "number") editor.run(() => editor.goTo(action));
        else document.body.dispatchEvent(new KeyboardEvent("keydown", { key: action, bubbles: true }));
        await editor.run(() => {});
        await new Promise(requestAnimationFrame);
        while (editor.saver.waiting.length) await new Promise((resolve) => setTimeout(resolve, 1));
        times.push(performance.now() - start);
    }
    return times;
}"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("video", type=Path)
    args = parser.parse_args()
    rng = random.Random(0)
    with TemporaryDirectory() as name, chromium() as browser:
        folder = Path(name)
        short = resized_copy(args.video, folder / "short.mp4", SIZES["1080p"], 500, "medium")  # x264's defaults
        frames = looped_copy(short, video := folder / "clips" / "hour.mp4", 3600)
        video.with_suffix(".csv").write_text(
            "\n".join(["frame,x,y", *(f"{n},{100 + n % 900},300" for n in range(frames))])
        )
        labeller = Labeller(source=video, names="ball", out=folder / "labelled")
        try:
            page = Page(browser, labeller.url)

            def report(title: str, actions: list[int] | list[str]) -> None:
                median, slow, worst = np.percentile(page.tab.evaluate(TIMED, actions), [50, 95, 100])
                memory = psutil.Process(labeller.process.pid).memory_info().rss / 1e6
                print(
                    f"{title:<22}median {median:4.0f} ms, 95% {slow:4.0f}, worst {worst:4.0f}; server {memory:.0f} MB"
                )

            for view in ("colour", "superframe", "difference"):
                report(f"{view}, jump", [rng.randrange(STEPS, frames - STEPS) for _ in range(JUMPS)])
                report(f"{view}, back", ["ArrowLeft"] * STEPS)
                report(f"{view}, forward", ["ArrowRight"] * STEPS)
                page.press("v")
            report("an edit, until saved", ["e", "x"] * (EDITS // 2))
        finally:
            labeller.kill()


if __name__ == "__main__":
    main()
