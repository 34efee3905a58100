"""The kind of the entities whose file does not state theirs: the user's word, or else what the summary says it is."""

import numpy as np
import pandas as pd

from wakeline.errors import WakelineError
from wakeline.geometry.kinds import KINDS
from wakeline.traces.kinds import IN_DOUBT, REASONS, judged_by_motion
from wakeline.traces.schema import run_starts, to_epoch_s

_LASTING_S = 60.0  # a shorter track is too little to refuse a file for


def settle_kinds(traces: pd.DataFrame, kind: str | None, source: str, may_refuse: bool) -> list[str]:
    """Write the user's `kind` into the traces, and return notes.

    A kind that only the motion shows stays null, since the source lacks it. Later stages judge it in the same way.
    """
    if not traces["kind"].hasnans:
        return [f"the file states each entity's kind, so --kind {kind} is not used"] if kind else []
    offsets = np.append(np.flatnonzero(run_starts(traces["recording"]) | run_starts(traces["entity"])), len(traces))
    unstated = np.logical_and.reduceat(traces["kind"].isna().to_numpy(), offsets[:-1])
    if not unstated.any():
        return []
    if kind:
        traces["kind"] = traces["kind"].mask(np.repeat(unstated, np.diff(offsets)), kind)
        return [f"kind is {kind} for {_entities(traces, offsets[:-1][unstated])}, as --kind says"]
    time_s = to_epoch_s(traces["time"])
    lat, lon, alt_m = (traces[name].to_numpy() for name in ("lat", "lon", "alt_m"))
    judged = judged_by_motion(time_s, lat, lon, alt_m, offsets)
    judged = judged.assign(row=offsets[:-1], lasts_s=time_s[offsets[1:] - 1] - time_s[offsets[:-1]])[unstated]
    doubtful = (judged["reason"] == REASONS.index(IN_DOUBT)) & (judged["lasts_s"] >= _LASTING_S)
    if may_refuse and 2 * doubtful.sum() > len(judged):
        raise WakelineError(
            f"{source}: does not say what kind {_entities(traces, judged['row'][doubtful].to_numpy())} is, and "
            f"{IN_DOUBT.text} it could be an aircraft, a car or a racing boat. Pass --kind air, ground or sea."
        )
    return [
        f"kind is taken to be {KINDS[REASONS[reason].kind]} for {_entities(traces, rows.to_numpy())}: "
        f"{REASONS[reason].text}; --kind changes it"
        for reason, rows in judged.groupby("reason")["row"]
    ]


def _entities(traces: pd.DataFrame, rows: np.ndarray) -> str:
    first = repr(traces["entity"].iloc[rows[0]])
    return first if len(rows) == 1 else f"{first} and {len(rows) - 1:,} more"
