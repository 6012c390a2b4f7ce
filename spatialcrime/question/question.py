"""The question: one frozen value that is the address, the provenance line and part of the cache key."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from datetime import date
from typing import Annotated, Any

from spatialcrime.engine.models.catalog import GWPR, LEROUX, MODELS
from spatialcrime.engine.models.over_time import GROWTH_MODELS
from spatialcrime.errors import InputError
from spatialcrime.filters import FILTER_OPTIONS, NO_FILTER, Filter, parse_days
from spatialcrime.options import Option, options_of
from spatialcrime.text import joined, parse_date

NONE, YES = "none", "yes"


def _parse_bandwidth(text: str) -> float:
    try:
        return float(text)
    except ValueError as error:
        raise InputError(
            f'"{text}" is not a bandwidth. Give a number of areas, or of meters for a fixed kernel.'
        ) from error


def _parse_yes(text: str) -> bool:
    return text.lower() in (YES, "true", "1")


@dataclass(frozen=True)
class Selection:
    """Which incidents count, whatever their dates and places."""

    crimes: tuple[str, ...]
    filter: Filter = NO_FILTER

    def __str__(self) -> str:
        return joined(self.crimes) + (f" ({self.filter})" if self.filter else "")


@dataclass(frozen=True)
class Question:
    """What to count and how to model it. Empty fields take the city's defaults."""

    city: Annotated[str, Option("the city's name")]
    crimes: Annotated[tuple[str, ...], Option("types, groups or all", "TYPE", "crime", many="repeated")] = ()
    start: Annotated[date | None, Option("the first day", "DATE", "from", parse_date)] = None
    end: Annotated[date | None, Option("the last day", "DATE", "to", parse_date)] = None
    neighbors: Annotated[str, Option("commuting takes :learned, :only or :SEGMENT", "border|soi|commuting:N")] = (
        "border"
    )
    covariates: Annotated[tuple[str, ...] | None, Option("measures", f"a,b|{NONE}", many="commas")] = None
    exposure: Annotated[str | None, Option("default: residents+jobs, else residents, else land", "COLUMN|none")] = None
    model: Annotated[str, Option(f"{', '.join(MODELS)}; default: {LEROUX}", "KEY")] = LEROUX
    family: Annotated[str, Option("the counts' distribution", "auto|poisson|negbin")] = "auto"
    complete_cases: Annotated[bool, Option("leave out the areas that lack a covariate", parse=_parse_yes)] = False
    priors: Annotated[
        tuple[str, ...], Option("changes such as field=pc:0.5,0.01", "ROLE=FORM:a,b", "prior", many="repeated")
    ] = ()
    kernel: Annotated[str, Option(f"for {GWPR}", "adaptive|fixed-bisquare|gaussian")] = "adaptive-bisquare"
    bandwidth: Annotated[
        float | None, Option(f"for {GWPR}, in areas or meters; default: the lowest AICc", "N", parse=_parse_bandwidth)
    ] = None
    by: Annotated[
        str | None,
        Option("for trends; default: the longest that gives three periods", choices=("year", "quarter", "month")),
    ] = None
    growth: Annotated[str, Option("how area trends relate; default: both", choices=GROWTH_MODELS)] = "both"
    where: Annotated[tuple[str, ...], FILTER_OPTIONS["where"]] = ()
    hours: Annotated[str | None, FILTER_OPTIONS["hours"]] = None
    days: Annotated[tuple[str, ...], FILTER_OPTIONS["days"]] = ()

    def __post_init__(self) -> None:
        # A notebook will pass a name, a list or a date as text; the cache needs one hashable form.
        for field, option in FIELDS.items():
            value = getattr(self, field)
            if option.many and value is not None:
                object.__setattr__(self, field, (value,) if isinstance(value, str) else tuple(value))
            elif isinstance(value, str):
                object.__setattr__(self, field, option.parse(value))
        if [name.lower() for name in self.covariates or ()] == [NONE]:
            object.__setattr__(self, "covariates", ())
        object.__setattr__(self, "days", parse_days(self.days))

    @property
    def selection(self) -> Selection:
        return Selection(self.crimes, Filter(self.where, self.hours, self.days))

    def to_parameters(self) -> dict[str, list[str]]:
        """The fields that differ from their defaults, under the command line's names."""
        values = {field: value for field in FIELDS if (value := getattr(self, field)) != getattr(Question, field, None)}
        return {FIELDS[field].name: _spelled(value) for field, value in values.items()}

    @classmethod
    def from_parameters(cls, parameters: Mapping[str, Sequence[str]]) -> Question:
        """The inverse of `to_parameters`. Other names are ignored."""
        given: dict[str, Any] = {"city": ""}
        for field, option in FIELDS.items():
            if texts := parameters.get(option.name):
                given[field] = texts if option.many else texts[-1]
        return cls(**given)

    def of_counts(self) -> Question:
        """The question of what is counted, without the choices of model."""
        return Question(self.city, self.crimes, self.start, self.end, **asdict(self.selection.filter))


FIELDS = options_of(Question)


def _spelled(value: object) -> list[str]:
    match value:
        case tuple():
            return list(value or [NONE])
        case True:
            return [YES]
        case float():
            return [f"{value:.10g}"]
    return [str(value)]
