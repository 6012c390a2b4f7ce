"""Views in order, with the words around them that every format shares."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from spatialcrime import __version__
from spatialcrime.city.city import City
from spatialcrime.text import day
from spatialcrime.views.sentences import city_name
from spatialcrime.views.view import View

SUMMARY, METHODS = "What we found", "Methods and limits"


LIMITS = (
    "These are incidents known to the police. Unreported crime is missing, and patrols affect what is recorded.",
    "A figure for an area says nothing about any person or address in it, and is no ground for a stop or a search.",
    "Links with other factors are associations. They do not show what causes crime, or what would prevent it.",
    "Estimates are uncertain. Areas with similar figures cannot be ranked, and a few flags will be false.",
    "The maps describe the dates shown. Only the outlook is a forecast, and it takes the past to go on.",
)


@dataclass(frozen=True, eq=False)
class Handout:
    city: City
    views: Sequence[View]
    omissions: Sequence[str] = ()
    """Why a usual part is missing."""

    @property
    def title(self) -> str:
        return f"Crime briefing: {city_name(self.city.name, any(view.simulated for view in self.views))}"

    @property
    def subtitle(self) -> str:
        return f"Prepared {day(date.today())} with spatialcrime {__version__}"

    @property
    def closing(self) -> dict[str, list[str]]:
        """The last page, by heading."""
        sections = {
            "How the figures were made": list(dict.fromkeys(line for view in self.views for line in view.methods)),
            "What they cannot say": [*LIMITS, *self.omissions],
        }
        return {heading: lines for heading, lines in sections.items() if lines}

    def statements(self) -> list[tuple[str, str, str]]:
        """All the words, for the formats that hold only tables: the part, the kind of statement and its text."""
        rows = [(self.title, "Version", self.subtitle)]
        for number, view in enumerate(self.views, 1):
            said = {
                "Finding": [view.headline, *view.findings],
                "Note": [view.note],
                "Data": [view.provenance],
                "Question": [view.dated_source],
                "Figure": [f"{label}: {value} ({remark})" for label, value, remark in view.tiles],
                "Warning": view.warnings,
                "Footnote": view.footnotes,
            }
            rows += [(f"{number}. {view.title}", kind, line) for kind, lines in said.items() for line in lines if line]
        return rows + [(METHODS, heading, line) for heading, lines in self.closing.items() for line in lines]
