import json
from collections import defaultdict
from itertools import product

import numpy as np
import pandas as pd
import pytest

from spatialcrime.analyses.question import Question
from spatialcrime.analyses.risk import fit_study, prepare
from spatialcrime.errors import InputError
from spatialcrime.present import city_report, factor_report, fit_report, tables
from spatialcrime.present.heat import heat_state
from spatialcrime.present.layers import build_layer
from spatialcrime.present.masking import POOLED, _blurred_sum, publish
from spatialcrime.present.result import Bar
from tests.town import offenses

# Far apart, so that an unmasked fitted value would follow its own count closely.
COUNTS = np.array([1, 60, 4, 0, 25, 2, 90, 0, 3, 40, 0, 7] * 3)


def result_for(town, counts, kind="Domestic assault", model="leroux", **options):
    study = prepare(
        town.build(offenses(np.repeat(range(36), counts), kind), **options), Question("Town", kind, model=model)
    )
    return publish(study, fit_study(study))


def test_small_counts_and_their_residuals_are_hidden_everywhere(town):
    result, small = result_for(town, COUNTS), (COUNTS >= 1) & (COUNTS <= 4)
    areas = pd.DataFrame(json.loads(json.dumps(fit_report.as_dict(result)))["areas"]).T
    assert areas["observed"].isna().tolist() == areas["residual"].isna().tolist() == small.tolist()
    assert areas["observed"][~small].tolist() == COUNTS[~small].tolist()
    flagged = result.flagged()
    assert set(tables.ranked_areas(flagged).sort_index()["Observed"][small]) == {"1 to 4"}
    layer = build_layer("observed", result, flagged, flagged, Bar())
    assert {layer.labels[index] for index in layer.classes[small]} == {"1 to 4 (hidden)"}
    assert set(np.array(layer.captions)[small]) == {"Observed 1 to 4"}


def test_a_fitted_value_does_not_give_its_count_away(town):
    swapped = COUNTS.copy()
    swapped[[0, 2]] = swapped[[2, 0]]

    def change(kind):
        return result_for(town, swapped, kind).areas["fitted"][0] / result_for(town, COUNTS, kind).areas["fitted"][0]

    assert change("Burglary") > 2.5
    assert change("Domestic assault") == pytest.approx(1, abs=0.01)


@pytest.mark.parametrize("model", ["linear-lag", "linear-error"])
def test_a_linear_models_neighbors_do_not_give_a_count_away(town, model):
    swapped = COUNTS.copy()
    swapped[[0, 2]] = swapped[[2, 0]]

    def fitted(kind):
        return [result_for(town, counts, kind, model).areas["fitted"] for counts in (COUNTS, swapped)]

    np.testing.assert_allclose(*fitted("Domestic assault"))
    assert not np.allclose(*fitted("Burglary"), rtol=0.01)


@pytest.mark.parametrize("model", ["svc", "gwpr"])
def test_local_intercepts_are_hidden_with_the_counts(town, model):
    assert list(result_for(town, COUNTS, model=model).local.mean) == ["income"]
    assert list(result_for(town, COUNTS, "Burglary", model).local.mean) == ["intercept", "income"]


def test_fit_measures_and_descriptives_do_not_give_a_lone_count_away(town):
    city, shown = town.build(), []
    for count in (1, 4):
        result = result_for(town, np.array([count, *[9, 30, 12, 20, 7] * 7]), model="glm")
        misses = (result.counts - result.areas["fitted"]).abs()
        assert result.criteria["mad"] == pytest.approx(misses.mean())
        shown.append(pd.concat([result.counts, factor_report.descriptives(city.values, result).iloc[0]]))
    pd.testing.assert_series_equal(*shown)


def test_sensitive_incidents_get_no_heat_map(town):
    city = town.build(pd.concat([town.incidents, offenses(np.repeat(range(36), COUNTS), "Rape")]))
    with pytest.raises(InputError, match="never drawn"):
        heat_state(prepare(city, Question("Town", "all")), ())
    assert f"{len(town.incidents)} incidents" in heat_state(prepare(city, Question("Town", "Burglary")), ())[1]


def test_the_total_does_not_give_a_lone_count_away(town):
    shown = set()
    for count in range(1, 5):
        result = result_for(town, np.array([count, *[9] * 35]))
        shown.add((result.total, *result.areas[["expected", "fitted"]].sum().round(0)))
    assert len(shown) == 1


@pytest.mark.parametrize("areas", range(1, 7))
def test_every_published_sum_leaves_each_count_open(areas):
    possible = defaultdict(set)
    for counts in product(range(1, 5), repeat=areas):
        published = _blurred_sum(np.array(counts))
        assert abs(published - sum(counts)) <= 5
        possible[published].add(counts[0])
    assert all(values == {1, 2, 3, 4} for values in possible.values())


def test_models_use_the_true_counts(town):
    hidden, shown = result_for(town, COUNTS), result_for(town, COUNTS, "Burglary")
    pd.testing.assert_frame_equal(hidden.coefficients, shown.coefficients)
    assert hidden.criteria["dic"] == round(shown.criteria["dic"])
    assert not shown.areas["masked"].any()


def test_sensitivity_by_option_and_by_flag_column(town):
    assert result_for(town, COUNTS, "Burglary", sensitive=["burglary"]).areas["masked"].any()
    city = town.build(town.incidents.assign(Domestic=town.incidents.index % 4 == 0))
    sensitive = {
        name: prepare(city, Question("Town", name)).counts.sensitive for name in ("Burglary", "Flagged as domestic")
    }
    assert sensitive == {"Burglary": False, "Flagged as domestic": True}


def test_sensitive_counts_do_not_come_in_as_a_measure(town):
    city = town.build(table=[town.table.assign(burglary=town.counts, rape2023=COUNTS)], counts=["burglary"])
    assert "rape2023" not in city.measures


def test_renaming_a_sensitive_count_keeps_it_sensitive(town):
    city = town.build(table=[town.table.assign(rape=COUNTS)], counts=["rape"], type_name="Reports")
    assert city.crime_types["Reports"].sensitive


def test_the_tally_pools_small_sensitive_types(town):
    rows = [town.incidents, offenses([1] * 3, "Rape"), offenses([1] * 8, "Child abuse"), offenses([1] * 2, "Arson")]
    summary = city_report.summary(town.build(pd.concat(rows)))
    assert summary["crimes"] == {"Arson": 2, "Burglary": len(town.incidents), POOLED: 11}
    assert summary["incidents"]["counted"] == sum(summary["crimes"].values())
    withheld = city_report.summary(town.build(pd.concat([*rows[::2], rows[1].assign(Latitude=np.nan)])))
    assert set(withheld["crimes"]) == {"Burglary", POOLED}
    alone = city_report.summary(town.build(rows[1]))
    assert (alone["crimes"], alone["incidents"]["read"]) == ({POOLED: None}, None)
