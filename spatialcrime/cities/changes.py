"""What an update did to the stored records, in words."""

from dataclasses import dataclass
from datetime import date

from spatialcrime.cities.counting import DELETED
from spatialcrime.cities.offenses import HIDDEN

LATEST, PUT_BACK = "The latest incident files", "Put back"


@dataclass(frozen=True)
class Changes:
    added: int
    replaced: int
    deleted: int
    looks_partial: bool
    partial_after: date | None
    """Where the record still ends, if the later rows are from only a part of the city."""

    def sentence(self, masked: bool) -> str:
        """With `masked`, a small figure is a range, since it may be of a sensitive crime."""
        text = f"{LATEST} added {_records(self.added, masked)} and replaced {_figure(self.replaced, masked)}."
        if self.partial_after:
            text += (
                f" After {self.partial_after} they cover only a part of the city, so the record ends there until the "
                "rest comes in, or you state the date that it is complete through."
            )
        if self.deleted:
            gone = _records(self.deleted, masked)
            return f'{text} They resend their dates in full but lack {gone}, now left out as "{DELETED}".'
        if self.looks_partial:
            return f"{text} They lack some stored records of their dates, which stay, since the export may be partial."
        return text


def restored_sentence(count: int, masked: bool) -> str:
    return f"{PUT_BACK} {_records(count, masked)} that earlier updates had taken out."


def _figure(count: int, masked: bool) -> str:
    return f"{HIDDEN[0]} to {HIDDEN[-1]}" if masked and count in HIDDEN else f"{count:,}"


def _records(count: int, masked: bool) -> str:
    figure = _figure(count, masked)
    return "1 record" if figure == "1" else f"{figure} records"
