"""The manual agrees with the code, and its links lead somewhere."""

import re
import shlex
from pathlib import Path

import pytest

from docs import generate

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").rglob("*.md"))]
BLOCK = re.compile(r"^ *```(\w*)\n(.*?)^ *```", re.MULTILINE | re.DOTALL)
OTHER_PROGRAMS_OPTIONS = {"--temp", "--queue"}  # of dvc

every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())


def text_of(page):
    return page.read_text(encoding="utf-8")


def prose_of(page):
    return BLOCK.sub("", text_of(page))


def anchors_of(page):
    """Return the anchors that GitHub gives the headings."""
    headings = re.findall(r"^#+ (.*)", prose_of(page), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links_of(page):
    """Return the file and the anchor of each link within the project."""
    links = [link.partition("#") for link in re.findall(r"\]\((?!https?:)([^)]+)\)", prose_of(page))]
    return [((page.parent / file).resolve() if file else page, anchor) for file, _, anchor in links]


@pytest.fixture(scope="module")
def options():
    """The options of each command."""
    return {
        name: {"--help", *(option for each in command.params for option in each.opts)}
        for name, command in generate.commands().items()
    }


@pytest.mark.parametrize("name", generate.PAGES)
def test_generated_page_is_current(name):
    assert text_of(ROOT / "docs" / name) == generate.PAGES[name](), "Run: make docs"


@every_page
def test_links_lead_to_a_file_and_a_heading(page):
    links = links_of(page)
    assert [file for file, _ in links if not file.exists()] == []
    assert [(file.name, anchor) for file, anchor in links if anchor and anchor not in anchors_of(file)] == []


def test_every_page_and_picture_is_linked_from_another_page():
    linked = {file for page in PAGES for file, _ in links_of(page) if file != page}
    assert {*PAGES[2:], *(ROOT / "docs" / "pictures").iterdir()} - linked == set()


@every_page
def test_commands_exist_and_take_the_options_shown(page, options):
    blocks = [text for language, text in BLOCK.findall(text_of(page)) if language in ("", "sh", "console")]
    lines = [*"".join(blocks).replace("\\\n", " ").splitlines(), *re.findall(r"`([^`]+)`", prose_of(page))]
    for line in lines:
        if not (shown := re.match(r"(?:\$ )?wakeline ([a-z].*)", line)):
            continue
        words = shlex.split(re.sub(r"[\[\]]", " ", shown[1]), comments=True)
        name = " ".join(words[:2]) if words[0] == "kb" else words[0]
        assert name in options, line
        assert {word for word in words if re.match(r"--?[a-z]", word)} <= options[name], line


@every_page
def test_options_named_alone_belong_to_some_command(page, options):
    named = set(re.findall(r"`(--[a-z][a-z-]*)", prose_of(page)))
    assert named <= set().union(*options.values()) | OTHER_PROGRAMS_OPTIONS


def test_pages_named_in_the_code_exist():
    code = "".join(map(text_of, [*(ROOT / "pipeline").rglob("*.py"), *ROOT.glob("*/*.py"), ROOT / "params.yaml"]))
    named = re.findall(r"docs/[\w/-]+\.md", code)
    assert named and [name for name in named if not (ROOT / name).exists()] == []
