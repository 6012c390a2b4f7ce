"""The analyses. Each is imported on first use, so a command loads only its own."""

from importlib import import_module
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from spatialcrime.analyses.declaration import Analysis


class Entry(NamedTuple):
    location: str
    """module:class. A module with a leading dot is a folder beside this file."""
    summary: str

    def load(self) -> type[Analysis]:
        module, name = self.location.split(":")
        return getattr(import_module(module, __package__), name)


# The key is both the subcommand and the Python call.
ANALYSES = {
    "fit": Entry(".risk:Risk", "Fit a model and print the result."),
    "sweep": Entry(".commuting:CommutingTies", "Fit a model at many commuting cutoffs, and say whether ties help."),
    "compare": Entry(".compare:Compare", "Rank every model under every definition of neighbors."),
    "spots": Entry(".spots:HotSpots", "Find the areas that are high and gaining on the city."),
    "screen": Entry(".screen:Screening", "Try every measure in turn in the space-time model."),
    "backtest": Entry(".backtest:Backtesting", "Test the map on later periods, beside ranking by past counts."),
    "recent": Entry(".recent:RecentChange", "Compare the last 7 and 28 days and the year to date with earlier ones."),
    "when": Entry(".when:When", "Count incidents by day and hour, and set each week against its usual range."),
    "outlook": Entry(".outlook:Outlook", "List the places where the next weeks' incidents are likeliest."),
    "evaluate": Entry(".initiatives:Initiatives", "Say whether crime fell where an initiative ran, or just moved."),
    "districts": Entry(".districts:Districts", "Roll risk up to districts, and print the CompStat sheet."),
    "mobility": Entry(".mobility:Mobility", "Say whether movement through an area explains and predicts its crime."),
}
