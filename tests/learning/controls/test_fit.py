import numpy as np
import pandas as pd
import pytest

from synthetic.checkride import checkride
from synthetic.sortie import ENTITY, mapping_for, mapping_from, sortie
from wakeline.errors import NothingToLearnError
from wakeline.learning.controls.flying import flying_in
from wakeline.learning.controls.functions import compared
from wakeline.simulation.vehicles.aircraft import aircraft_named
from wakeline.traces.demonstration import Demonstration
from wakeline.traces.recording import Recording

STICK = ["elevator", "aileron", "rudder", "throttle"]
ANGLES = ["heading_deg", "pitch_deg", "roll_deg"]


@pytest.fixture(scope="module")
def traces():
    return sortie("fighter")


def irregular(traces, random):
    """Half the rows lost, coarse numbers, and each control written only when it changes."""
    traces = traces[random.random(len(traces)) < 0.5].round(dict.fromkeys(ANGLES, 1))
    stick = (traces[STICK] / 0.02).round() * 0.02
    return traces.assign(**stick.where(stick.diff() != 0))


def noisy(traces, random):
    sizes = {"lat": 3 / 111e3, "lon": 3 / 85e3, "alt_m": 3} | dict.fromkeys(ANGLES, 0.5)
    return traces.assign(**{name: traces[name] + random.normal(0, size, len(traces)) for name, size in sizes.items()})


def late(traces, _):
    return traces.assign(**traces[STICK].shift(3))


def interrupted(traces, _):
    return traces.assign(time=traces["time"] + pd.to_timedelta(np.arange(len(traces)) // 1500, unit="D"))


def test_it_finds_the_fighters_own_coefficients():
    mapping = mapping_for("fighter")
    assert mapping.elevator.function.terms["load"] == pytest.approx([1 / (1.15 * 11 - 1.2)], rel=0.03)
    assert mapping.aileron.function.terms["roll_rate"] == pytest.approx([1 / np.radians(220)], rel=0.03)


def test_the_stored_coefficients_give_the_stick_of_another_sortie():
    flying = flying_in([Demonstration.whole(Recording(sortie("fighter", seed=3, duration_s=120)), ENTITY)])
    for name, control in mapping_for("fighter").controls().items():
        _, recorded, mapped = compared(name, control, flying)
        assert np.nanstd(mapped - recorded) < 0.2 * np.nanstd(recorded)


@pytest.mark.parametrize("spoil", [irregular, noisy, late, interrupted])
def test_a_rough_log_gives_a_mapping_that_flies_within_the_load_flown(traces, spoil):
    mapping = mapping_from(spoil(traces, np.random.default_rng(0)))
    assert mapping.envelope.load_g[1] == pytest.approx(7, abs=0.4)  # as the scripted pilot was briefed
    assert all(measure.met for measure in checkride(aircraft_named("fighter"), mapping, 5000, 250))


@pytest.mark.parametrize("angle", ["pitch_deg", "roll_deg"])
def test_an_attitude_signed_the_other_way_gives_the_same_mapping(traces, angle):
    assert mapping_from(traces.assign(**{angle: -traces[angle]})) == mapping_from(traces)


def test_a_curved_stick_gets_a_higher_degree(traces):
    curved = traces.assign(elevator=traces["elevator"] + traces["elevator"] ** 2)
    assert (mapping_for("fighter").elevator.degree, mapping_from(curved).elevator.degree) == (1, 2)


def test_a_stick_that_works_differently_in_turns_gets_two_functions(traces):
    gearing = np.interp(traces["roll_deg"].abs(), (20, 60), (1.0, 1.6))
    assert mapping_for("fighter").aileron.regime is None
    assert mapping_from(traces.assign(aileron=traces["aileron"] * gearing)).aileron.regime.by == "bank_deg"


def test_the_rudder_is_mapped_only_where_it_was_used():
    assert mapping_for("warbird").rudder is None
    assert mapping_from(sortie("warbird", uses_rudder=True)).rudder is not None


def test_a_throttle_that_never_moved_has_no_function_and_the_aircraft_still_flies(traces):
    mapping = mapping_from(traces.assign(throttle=1.0))
    assert mapping.throttle is None
    assert all(measure.met for measure in checkride(aircraft_named("fighter"), mapping, 5000, 250))


def test_the_table_shows_that_the_wanted_motion_beats_every_single_parameter():
    ours, *single = (row for row in mapping_for("fighter").errors if row.output == "elevator")
    assert [row.input for row in single][4:6] == ["pitch", "pitch change"]
    assert max(ours.mse) < 0.1 * min(min(row.mse) for row in single)


@pytest.mark.parametrize(
    ("spoil", "lacking"),
    [
        (lambda traces: traces.assign(elevator=np.nan), "no stick data: it lacks elevator"),
        (lambda traces: traces.assign(roll_deg=np.nan), "it lacks roll_deg"),
        (lambda traces: traces.assign(aileron=0.0), "the aileron hardly moves"),
        (lambda traces: traces[:200], "under 30 s"),
        (lambda traces: traces[:1], "under 30 s"),
        (lambda traces: traces[::50], "denser"),
        (lambda traces: traces.assign(elevator=np.roll(traces["elevator"], 900)), "elevator cannot be mapped"),
        (lambda t: t.assign(lat=40 + t.index / 5e3, lon=0.0, alt_m=3e3, **dict.fromkeys(ANGLES, 0.0)), "excitation"),
    ],
)
def test_a_recording_that_cannot_support_a_mapping_is_refused_with_what_it_lacks(traces, spoil, lacking):
    with pytest.raises(NothingToLearnError, match=f"pilot in sortie_0.*({lacking})"):
        mapping_from(spoil(traces))
