from wakeline.study.models import publish


def contents(folder):
    return {path.stem: path.read_text() for path in folder.glob("*.json")}


def test_an_export_replaces_and_removes_its_own_files(tmp_path):
    publish({"a": "1", "b": "1"}, {}, tmp_path)
    publish({"a": "2"}, {}, tmp_path)
    assert contents(tmp_path) == {"a": "2"}


def test_an_edited_file_outlives_every_export_and_the_learned_one_goes_beside_it(tmp_path):
    publish({"a": "1"}, {}, tmp_path)
    (tmp_path / "a.json").write_text("mine")
    for text in "23":
        assert publish({"a": text}, {}, tmp_path) == ["a"]
    assert contents(tmp_path) == {"a": "mine", "a.learned": "3"}


def test_a_copy_that_a_person_made_is_kept(tmp_path):
    publish({"a": "1"}, {}, tmp_path)
    (tmp_path / "copy.json").write_text("1")
    publish({}, {}, tmp_path)
    assert contents(tmp_path) == {"copy": "1"}


def test_a_supplied_controller_takes_the_name(tmp_path):
    publish({"a": "learned"}, {"a": "supplied"}, tmp_path)
    assert contents(tmp_path) == {"a": "supplied", "a.learned": "learned"}


def test_a_file_whose_line_ends_became_those_of_windows_is_still_updated(tmp_path):
    publish({"a": "{\n1\n}\n"}, {}, tmp_path)
    for path in tmp_path.iterdir():
        path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    assert publish({"a": "{\n2\n}\n"}, {}, tmp_path) == []
    assert (tmp_path / "a.json").read_bytes() == b"{\n2\n}\n"
