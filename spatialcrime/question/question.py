"""The question: one frozen value that is the URL, the provenance line and the cache key."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date

from spatialcrime.errors import InputError
from spatialcrime.text import parse_date

NONE, YES = "none", "yes"
_TEXT_FIELDS = ("neighbors", "exposure", "model", "family", "kernel", "by", "growth")


@dataclass(frozen=True)
class Question:
    """Empty fields take the city's defaults."""

    city: str
    crimes: tuple[str, ...] = ()
    """Crime types, groups of them, or "all"."""
    start: date | None = None
    end: date | None = None
    neighbors: str = "border"
    covariates: tuple[str, ...] | None = None
    exposure: str | None = None
    model: str = "leroux"
    family: str = "auto"
    complete_cases: bool = False
    """Leave out areas that lack a covariate, instead of filling it in."""
    priors: tuple[str, ...] = ()
    """Changes to the default priors, such as "field=pc:0.5,0.01"."""
    kernel: str = "adaptive-bisquare"
    bandwidth: float | None = None
    """For gwpr, as is the kernel: a number of areas, or meters. None means the one with the lowest AICc."""
    by: str | None = None
    """For trends: "year", "quarter" or "month". None means the longest that gives three periods."""
    growth: str = "both"
    """For trends: whether each area's is "independent", "smooth" between neighbors, or "both"."""

    def __post_init__(self) -> None:
        # A notebook will pass a name, a list or a date as text; the cache needs one hashable form.
        for name in ("crimes", "covariates", "priors"):
            value = getattr(self, name)
            if value is not None:
                object.__setattr__(self, name, (value,) if isinstance(value, str) else tuple(value))
        for name in ("start", "end"):
            if isinstance(value := getattr(self, name), str):
                object.__setattr__(self, name, parse_date(value))

    def to_parameters(self) -> dict[str, list[str]]:
        """Under the command line's names, without the defaults."""
        plain = Question(self.city)
        parameters = {
            "city": [self.city],
            "crime": list(self.crimes),
            "from": [str(self.start)] if self.start else [],
            "to": [str(self.end)] if self.end else [],
            "covariates": [] if self.covariates is None else list(self.covariates or [NONE]),
            "complete_cases": [YES] if self.complete_cases else [],
            "prior": list(self.priors),
            "bandwidth": [] if self.bandwidth is None else [f"{self.bandwidth:.10g}"],
            **{name: [getattr(self, name)] for name in _TEXT_FIELDS if getattr(self, name) != getattr(plain, name)},
        }
        return {name: values for name, values in parameters.items() if values}

    @classmethod
    def from_parameters(cls, parameters: Mapping[str, Sequence[str]]) -> Question:
        last = {name: values[-1] for name, values in parameters.items() if values}
        covariates = tuple(parameters.get("covariates", ()))
        return cls(
            city=last.get("city", ""),
            crimes=tuple(parameters.get("crime", ())),
            start=parse_date(last["from"]) if "from" in last else None,
            end=parse_date(last["to"]) if "to" in last else None,
            covariates=() if [name.lower() for name in covariates] == [NONE] else covariates or None,
            complete_cases=last.get("complete_cases", "").lower() in (YES, "true", "1"),
            priors=tuple(parameters.get("prior", ())),
            bandwidth=_parse_bandwidth(last["bandwidth"]) if "bandwidth" in last else None,
            **{name: last[name] for name in _TEXT_FIELDS if name in last},  # type: ignore[arg-type]
        )


def _parse_bandwidth(text: str) -> float:
    try:
        return float(text)
    except ValueError as error:
        raise InputError(
            f'"{text}" is not a bandwidth. Give a number of areas, or of meters for a fixed kernel.'
        ) from error
