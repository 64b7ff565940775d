"""Writes screenshots/ from the real app, running a sample batch."""

import asyncio
import os
import re
import time
from pathlib import Path

from tests.pane.driving import OUTSIDE_SETTINGS
from tests.pane.scenes import SCENES

FOLDER = Path(__file__).parents[2] / "screenshots"
SIZES = {
    "pane": (160, 34),
    "review": (140, 38),
    "alert": (120, 34),
    "pull-requests": (120, 24),
    "report": (116, 43),
    "dependencies": (110, 36),
    "diff": (100, 16),
    "picker": (100, 24),
}


async def take(name: str) -> str:
    app = SCENES[name].make()
    async with app.run_test(size=SIZES[name]) as pilot:
        await SCENES[name].stage(pilot)
        return _portable(app.export_screenshot(simplify=True))


def _portable(svg: str) -> str:
    """An SVG shown as an image may load no font, and some viewers drop leading spaces unless told not to."""
    svg = re.sub(r"@font-face \{.*?\}\s*", "", svg, flags=re.DOTALL)
    svg = svg.replace("Fira Code, monospace", "DejaVu Sans Mono, Menlo, Consolas, monospace")
    svg = svg.replace("font-size: 20px", "font-size: 20.26px")  # At this size, those fonts fill Rich's grid.
    return svg.replace("<text ", '<text xml:space="preserve" ')


async def main() -> None:
    for name in OUTSIDE_SETTINGS:
        os.environ.pop(name, None)
    os.environ["TZ"] = "UTC"
    time.tzset()
    FOLDER.mkdir(exist_ok=True)
    for name in SIZES:
        (FOLDER / f"{name}.svg").write_text(await take(name), encoding="utf-8")


if __name__ == "__main__":
    asyncio.run(main())
