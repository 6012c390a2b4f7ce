"""What an update did to the stored records, in words."""

from dataclasses import dataclass
from datetime import date

from spatialcrime.cities.counting import DELETED

LATEST, PUT_BACK = "The latest incident files", "Put back"


@dataclass(frozen=True)
class Changes:
    added: int
    replaced: int
    deleted: int
    looks_partial: bool
    partial_after: date | None
    """Where the record still ends, if the later rows are from only a part of the city."""

    def sentence(self) -> str:
        text = f"{LATEST} added {_records(self.added)} and replaced {self.replaced:,}."
        if self.partial_after:
            text += (
                f" After {self.partial_after} they cover only a part of the city, so the record ends there until the "
                "rest comes in, or you state the date that it is complete through."
            )
        if self.deleted:
            gone = _records(self.deleted)
            return f'{text} They resend their dates in full but lack {gone}, now left out as "{DELETED}".'
        if self.looks_partial:
            return f"{text} They lack some stored records of their dates, which stay, since the export may be partial."
        return text


def restored_sentence(count: int) -> str:
    return f"{PUT_BACK} {_records(count)} that earlier updates had taken out."


def _records(count: int) -> str:
    return "1 record" if count == 1 else f"{count:,} records"
