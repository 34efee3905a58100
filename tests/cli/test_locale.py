import json
import os
import subprocess
import sys

from synthetic.escort import escort


def test_a_locale_of_plain_ascii_takes_any_file_name_and_prints_any_sentence(tmp_path):
    escort(duration_s=200).drop(columns="recording").to_csv(tmp_path / "Øresund.csv", index=False)
    ascii_only = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    program = [sys.executable, "-c", "from wakeline.cli.main import main; main()"]
    command = [*program, "extract-network", "Øresund.csv", "--entity", "boat", "-o", "c.json"]
    done = subprocess.run(command, cwd=tmp_path, env=ascii_only, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stderr
    assert "°" in done.stdout
    assert json.loads((tmp_path / "c.json").read_bytes())["learned_from"][0]["recording"] == "Øresund"
