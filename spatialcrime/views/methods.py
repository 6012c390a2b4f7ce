"""A handout's last page: how the figures were made, and what they cannot say."""

from spatialcrime.analyses.spots.classes import CERTAINTY
from spatialcrime.engine.models.catalog import MODELS
from spatialcrime.results.result import Bar, Result
from spatialcrime.views import sentences

FACTORS = (
    "A rate ratio compares areas that are one step apart on a factor and alike on the others: 0.80 means 20% less "
    "crime. A step is one standard deviation across the city’s areas."
)
LOCAL = "Local rate ratios come from a model in which each factor’s link with crime may change from place to place."
HEAT = "The heat map smooths the incidents’ own locations. It shows volume, and does not allow for how busy a place is."
SPOTS = (
    f"A hot spot is over {CERTAINTY:.0%} likely to be above the city’s rate, and as likely to be gaining. A cold spot "
    "is below on both. Growth is measured against the city’s own trend unless the page says otherwise, so a hot "
    "spot can be level while the city falls. Ordinary swings from one period to the next are allowed for."
)
SCORE = "The predictive score measures how well each area’s count is predicted from all the other areas."
COMMUTING = "Commuting ties make neighbors of areas that exchange workers, even if they do not touch."
LIMITS = (
    "These are incidents known to the police. Unreported crime is missing, and patrols affect what is recorded.",
    "A figure for an area says nothing about any person or address in it, and is no ground for a stop or a search.",
    "Links with other factors are associations. They do not show what causes crime, or what would prevent it.",
    "Estimates are uncertain. Areas with similar figures cannot be ranked, and a few flags will be false.",
    "The maps describe the dates shown. They are not a forecast.",
)


def of_risk(result: Result, bar: Bar) -> list[str]:
    model, noun, benchmark = MODELS[result.question.model], result.exposure_noun, sentences.benchmark(result)
    nearby = f" from its own count and those nearby ({sentences.neighbor_words(result.neighbors)})"
    borrowing = nearby if model.uses_neighbors else ""
    expected = f"what its {noun} would have at {benchmark}" if noun else benchmark
    return [
        f"Counts in small areas swing by chance, so the {model.name} model estimates each area’s underlying "
        f"level{borrowing}. That is its fitted count. Its relative risk is that, divided by "
        f"{expected}.",
        f"An area is well above {benchmark} when it is over {bar.certainty:.0%} likely to have more than "
        f"{bar.ratio:g} times that, and well below when it is as likely to fall short by the same factor. Its own "
        "count must be that far out too, and beyond chance, alone or with the areas that it borders. A likely range "
        "is a 95% interval.",
    ]
