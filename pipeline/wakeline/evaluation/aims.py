"""What the person in a clip was trying to do, in words for a rater."""

from wakeline.runtime.spec import ControllerSpec

# No figure is given. A range or a speed would be the controller's own, and the person would be judged against it.
_AIMS = {
    "approach": "close on the grey one",
    "formation": "keep formation on the grey one",
    "go_astern": "back away",
    "maintain_station": "keep station on the grey one",
    "maneuver": "fly a set of manoeuvres",
    "move_to": "make for a destination",
    "orbit": "circle",
    "ram": "ram the grey one",
    "route": "follow a regular route",
    "rules": "outfight the grey one",
    "tactic": "fight the grey one at long range",
    "team": "move with a team",
    "wait": "wait",
    "work": "work to and fro in an area",
}
_MOST_AIMS = 4


def aim_of(spec: ControllerSpec) -> str:
    """Return the kinds of step in the controller's routine, as a phrase such as "wait, then ram the grey one"."""
    aims = dict.fromkeys(_AIMS[step.kind] for step in spec.steps if step.kind in _AIMS)
    otherwise = "manoeuvre with regard to the grey one" if spec.roles else "make an ordinary passage"
    return ", then ".join(list(aims)[:_MOST_AIMS]) or otherwise
