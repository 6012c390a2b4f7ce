"""A blank picture measured in inches. It uses no global Matplotlib state, since visitors draw at the same time."""

import io
import textwrap
from typing import Any

from matplotlib.figure import Figure
from matplotlib.patheffects import withStroke

INK, GRAY, ACCENT = "#1b2430", "#566070", "#1f4e8c"
DPI = 200
HALO = [withStroke(linewidth=2.2, foreground="white")]


class Canvas:
    def __init__(self, width: float, height: float, points: float) -> None:
        """`points` is the size of its ordinary text."""
        self.width, self.height, self.points, self.em = width, height, points, points / 72
        self.figure = Figure((width, height), DPI)
        self.axes = self.figure.add_axes((0, 0, 1, 1), xlim=(0, width), ylim=(0, height))
        self.axes.set_axis_off()

    def length(self, text: str) -> float:
        """The rough width of the text."""
        return 0.6 * self.em * max(map(len, text.splitlines()), default=0)

    def wrapped(self, text: str, width: float, scale: float = 1) -> str:
        return textwrap.fill(text, max(int(width / (0.56 * self.em * scale)), 1))

    def write(self, x: float, y: float, text: str, scale: float = 1, **style: Any) -> float:
        """Downward from `y`, unless the style says otherwise. Returns its height."""
        usual: dict[str, Any] = {"color": INK, "va": "top", "zorder": 9, "linespacing": 1.25}
        self.axes.text(x, y, text, fontsize=self.points * scale, parse_math=False, **usual | style)
        return self.depth(text, scale)

    def depth(self, text: str, scale: float = 1) -> float:
        return 1.3 * self.em * scale * len(text.splitlines())


def png(figure: Figure) -> bytes:
    figure.savefig(file := io.BytesIO(), format="png", pil_kwargs={"compress_level": 3})
    return file.getvalue()
