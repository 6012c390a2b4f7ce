"""Map layers: a color class and a caption for each area, and the legend."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd

from spatialcrime.privacy.counts import BAND_WIDTH
from spatialcrime.results.result import ABOVE, BELOW, RATED, Bar, Result
from spatialcrime.text import amount, chance, signed, times
from spatialcrime.views import sentences
from spatialcrime.views.tables import observed_text

LAYERS = {
    "fitted": "Fitted",
    "observed": "Observed",
    "risk": "Relative risk",
    "chance": "Chance well above",
    "residual": "Residual",
}
# ColorBrewer's YlOrRd, RdBu and RdPu, which stay in order under every common color blindness.
AMOUNTS = ["#ffffcc", "#ffeda0", "#fed976", "#feb24c", "#fd8d3c", "#f03b20", "#bd0026"]
CONTRASTS = ["#4393c3", "#92c5de", "#d1e5f0", "#f7f7f7", "#fddbc7", "#f4a582", "#d6604d"]
CHANCES = ["#fff7f3", "#fcc5c0", "#fa9fb5", "#f768a1", "#c51b8a"]
NO_VALUE = "#c9ccd1"
_QUANTILES = (0.2, 0.4, 0.6, 0.8, 0.92, 0.98)
_ROUND_NUMBERS = np.outer(10.0 ** np.arange(-2, 8), [1, 1.5, 2, 3, 4, 5, 6, 8]).ravel().round(3)


@dataclass(frozen=True)
class Layer:
    title: str
    colors: list[str]
    labels: list[str]
    classes: np.ndarray
    """Per area, a position in `colors`."""
    captions: list[str]


def build_layer(key: str, result: Result, areas: pd.DataFrame, anchor: pd.DataFrame, bar: Bar) -> Layer:
    """Classes come from `anchor`, the border-only areas, so the legend holds still as neighbors change."""
    benchmark, anchor = sentences.benchmark(result), anchor[anchor["status"] == RATED]
    if key == "fitted":
        breaks = round_breaks(anchor["fitted"])
        captions = [
            f"Fitted {amount(v)}, observed {o}" for v, o in zip(areas["fitted"], observed_text(areas), strict=True)
        ]
        return classed("Fitted incidents", areas["fitted"], breaks, AMOUNTS, ranges(breaks), captions, "Not modeled")
    if key == "observed":
        return count_layer("Observed incidents", areas, anchor, AMOUNTS)
    if key == "risk":
        return risk_layer(areas["risk"], benchmark)
    if key == "chance":
        breaks = sorted({0.05, 0.5, 0.8, bar.certainty})
        captions = [f"Chance: {chance(share)}" for share in areas["chance_above"]]
        labels = ranges(breaks, lambda share: f"{share:.0%}")
        return classed(
            f"Chance of over {bar.ratio:g}× {benchmark}",
            areas["chance_above"],
            breaks,
            CHANCES,
            labels,
            captions,
        )
    breaks = [-2, -1, -0.5, 0.5, 1, 2]
    captions = [f"Residual {residual:+.1f}" for residual in areas["residual"]]
    labels = ranges(breaks, lambda residual: f"{residual:+g}".replace("-", "−"))
    return classed(
        "Observed minus fitted, in standard deviations",
        areas["residual"],
        breaks,
        CONTRASTS,
        labels,
        captions,
    )


def risk_layer(risks: pd.Series, benchmark: str) -> Layer:
    breaks, captions = [0.25, 0.5, 0.8, 1.25, 2, 4], [f"{times(risk)} {benchmark}" for risk in risks]
    return classed(f"Times {benchmark}", risks, breaks, CONTRASTS, ranges(breaks, "{:g}×".format), captions)


def well_overlays(result: Result, areas: pd.DataFrame) -> dict[str, pd.Series]:
    return {f"{flag} {sentences.benchmark(result)}": areas["flag"] == flag for flag in (ABOVE, BELOW)}


def difference_layer(areas: pd.DataFrame, baseline: pd.DataFrame) -> Layer:
    change = areas["fitted"] / baseline["fitted"] - 1
    breaks = [-0.25, -0.1, -0.03, 0.03, 0.1, 0.25]
    captions = [
        f"Fitted {amount(before)} → {amount(after)}"
        for before, after in zip(baseline["fitted"], areas["fitted"], strict=True)
    ]
    labels = ranges(breaks, lambda share: f"{signed(100 * share)}%")
    return classed("Change in fitted incidents", change, breaks, CONTRASTS, labels, captions, "Not modeled")


def local_layers(result: Result, name: str) -> tuple[Layer, Layer]:
    """A coefficient's local rate ratios, and where they are clear. The scale is fixed, so a flat effect looks flat."""
    assert result.local
    mean, sd = (values[name].reindex(result.areas.index) for values in (result.local.mean, result.local.sd))
    ratios, scores, critical = np.exp(mean), mean / sd, result.local.critical_t
    captions = [f"Rate ratio {ratio:.2f}, t = {t:.1f}" for ratio, t in zip(ratios, scores, strict=True)]
    breaks, absent = [0.5, 0.75, 0.92, 1.08, 1.33, 2], "No estimate"
    links = ["Less crime", "No clear link", "More crime"]
    return (
        classed("Local rate ratio", ratios, breaks, CONTRASTS, ranges(breaks), captions, absent),
        classed(f"Clear where |t| > {critical:.2f}", scores, [-critical, critical], CONTRASTS, links, captions, absent),
    )


def count_layer(title: str, areas: pd.DataFrame, anchor: pd.DataFrame, palette: list[str]) -> Layer:
    """The classes suit the areas of `anchor`."""
    breaks = sorted({int(np.ceil(edge)) for edge in round_breaks(anchor["observed_estimate"].dropna())})
    if areas["masked"].any():
        # A class would otherwise claim to know where in its band a count lies.
        none = [1] if (areas["observed"] == 0).any() else []
        breaks = [*none, *sorted({edge + -edge % BAND_WIDTH for edge in breaks})[-5:]]
    breaks = [breaks[int(n)] for n in np.unique(np.linspace(0, len(breaks) - 1, len(palette) - 1).round())]
    labels = [f"{low:,}" if high == low + 1 else f"{low:,} to {high - 1:,}" for low, high in pairwise([0, *breaks])]
    captions = [f"Observed {text}" for text in observed_text(areas)]
    return classed(
        title,
        areas["observed_estimate"],
        breaks,
        palette,
        [*labels, f"{breaks[-1]:,} or more"],
        captions,
        "Unknown",
    )


def classed(
    title: str,
    values: pd.Series,
    breaks: Sequence[float],
    palette: list[str],
    labels: list[str],
    captions: list[str],
    absent: str = "Not rated",
) -> Layer:
    colors = [palette[index] for index in np.linspace(0, len(palette) - 1, len(labels)).round().astype(int)]
    classes = np.searchsorted(breaks, values, side="right")
    if values.isna().any():
        classes[values.isna()] = len(colors)
        colors, labels = [*colors, NO_VALUE], [*labels, absent]
        captions = [absent if blank else caption for caption, blank in zip(captions, values.isna(), strict=True)]
    return Layer(title, colors, labels, classes, captions)


def round_breaks(values: pd.Series) -> list[float]:
    """Round numbers near the quantiles, finer at the top where the attention goes."""
    edges = np.quantile(values, _QUANTILES).clip(min=_ROUND_NUMBERS[0]) if len(values) else np.ones(1)
    nearest = np.abs(np.log(edges[:, None] / _ROUND_NUMBERS)).argmin(axis=1)
    return np.unique(_ROUND_NUMBERS[nearest]).tolist()


def ranges(breaks: Sequence[float], write: Callable[[float], str] = lambda value: f"{value:,.10g}") -> list[str]:
    edges = [write(edge) for edge in breaks]
    return [
        f"Under {edges[0]}",
        *(f"{low} to {high}" for low, high in pairwise(edges)),
        f"{edges[-1]} or more",
    ]
