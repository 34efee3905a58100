import json

import pytest

from synthetic.escort import station_keeper
from wakeline.errors import WakelineError
from wakeline.runtime.storage import read_controller, write_controller

GOOD = json.dumps(station_keeper(), indent=1)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_controller_saved_by_any_editor_is_written_back_the_same(tmp_path, encoding):
    (tmp_path / "a.json").write_text(GOOD, encoding=encoding)
    write_controller(read_controller(tmp_path / "a.json"), tmp_path / "b.json")
    assert json.loads((tmp_path / "b.json").read_text()) == station_keeper()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (GOOD.replace('"format_version": 2', '"format_version": 3'), "format_version 3.*Upgrade"),
        (GOOD.replace("range_m", "rang_m"), r"steps\[0\].maintain_station.rang_m.*Did you mean 'range_m'"),
        (GOOD.replace('"bearing_deg"', '"speed_kn"'), "Did you mean 'speed_mps'"),
        (GOOD.replace('"format_version": 2,', '"format_version": 2'), "line 3"),
        (GOOD.replace("150.0", "NaN"), "range_m.*finite"),
        (GOOD.replace('"range_m"', '"bearing_deg"'), "'bearing_deg' is given twice"),
        (json.dumps({"format_version": 1, "kind": "neural"}), "no kind of controller"),
        ("[" * 100_000, "nested too deeply"),
        ("[]", "no controller"),
        (GOOD.replace('"format_version": 2', '"format_version": 2.5'), "format_version 2.5.*Upgrade"),
        (json.dumps(station_keeper() | {"notes": ["\ud800"]}), r"notes\[0\]"),
        (json.dumps(station_keeper() | {"notes": [[]] * 1_000_000}), r"notes\[0\]"),
    ],
    ids=lambda value: value[-20:],
)
def test_a_bad_controller_is_refused_with_its_file_and_cause(tmp_path, text, message):
    (tmp_path / "bad.json").write_text(text)
    with pytest.raises(WakelineError, match=f"bad.json.*{message}"):
        read_controller(tmp_path / "bad.json")
