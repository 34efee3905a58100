import pytest
import yaml

from tests.console.desk import Desk


@pytest.fixture
def console(served, new_page, tmp_path):
    def start(entities=None):
        arguments = ["console", "--study", tmp_path]
        if entities:
            (tmp_path / "day.yaml").write_text(yaml.safe_dump({"duration_s": 900, "entities": entities}))
        address, server = served(*arguments, *[tmp_path / "day.yaml"] * (tmp_path / "day.yaml").exists())
        return Desk(new_page(address)), server

    return start
