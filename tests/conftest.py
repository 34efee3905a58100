import os
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from hypothesis import settings

from wakeline.cli.main import main

ROOT = Path(__file__).parent.parent
FIREFOX_WAIT_S = 60

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome, report.longrepr = "failed", f"CI allows no skip: {report.longrepr[-1]}"
    return report


@pytest.fixture(scope="session", autouse=True)
def own_cache(tmp_path_factory):
    """Keep the built-in knowledge base out of the user's cache, and share it among the workers."""
    folder = tmp_path_factory.getbasetemp()
    os.environ["XDG_CACHE_HOME"] = str((folder.parent if "PYTEST_XDIST_WORKER" in os.environ else folder) / "cache")


@pytest.fixture(scope="session")
def corpus():
    """The folder of real recordings, which their licences keep out of the repository."""
    folder = ROOT.parent / "shared" / "corpus"
    if not folder.is_dir():
        pytest.skip("needs the recordings in ../shared/corpus")
    return folder


@pytest.fixture(scope="session")
def harbour_hour():
    """An hour of real AIS from New York harbour, which ships with the example."""
    return ROOT / "data" / "recordings" / "noaa_new_york_2020-06-30_hour.csv.gz"


@pytest.fixture
def jsbsim():
    return pytest.importorskip("jsbsim", reason="needs the jsbsim extra")


@dataclass
class Outcome:
    failed: bool
    stdout: str
    stderr: str


@pytest.fixture
def wakeline(capsys):
    """Run a command as a user would, without the cost of a new interpreter."""

    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        stdout, stderr = capsys.readouterr()
        code = stop.value.code
        return Outcome(bool(code), stdout, stderr + (code if isinstance(code, str) else ""))

    return run


@pytest.fixture(scope="session")
def chromium():
    """A real browser that keeps to itself."""
    playwright = pytest.importorskip("playwright.sync_api", reason="needs Playwright, from the ci extra")
    if not (program := shutil.which("chromium")):
        pytest.skip("needs chromium on the PATH")
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=program, args=quiet)


@pytest.fixture
def new_page(chromium):
    """Open pages. The test fails if one logs an error, or asks for anything but its own file or server."""
    faults, contexts = [], []

    def keep_local(route):
        if urlsplit(route.request.url).hostname in (None, "127.0.0.1"):
            route.continue_()
        else:
            faults.append(f"asked for {route.request.url}")
            route.abort()

    def open_page(address, width=1280):
        contexts.append(chromium.new_context(viewport={"width": width, "height": 800}))
        page = contexts[-1].new_page()
        page.route("**/*", keep_local)
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.goto(address)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert not faults


class FirefoxPage:
    """Firefox, driven through Marionette. Each call waits for what its CSS selector names."""

    def __init__(self, driver, downloads):
        self.driver, self.downloads = driver, downloads

    def open(self, address):
        self.driver.navigate(address)

    def find(self, selector):
        return self.driver.find_element("css selector", selector)

    def evaluate(self, expression):
        return self.driver.execute_script(f"return {expression}", sandbox=None)

    def wait_until(self, condition):
        from marionette_driver import Wait

        return Wait(self.driver, timeout=FIREFOX_WAIT_S).until(lambda _: condition())

    def see(self, selector, text):
        self.wait_until(lambda: text in self.find(selector).text)

    def downloaded(self):
        """Return the one file that was downloaded. Firefox makes it empty first, beside a partial one."""
        self.wait_until(lambda: [path.stat().st_size > 0 for path in self.downloads.iterdir()] == [True])
        return next(self.downloads.iterdir())


@pytest.fixture
def firefox(tmp_path_factory):
    """A second browser, in a narrow window. The test fails if a script of a page does."""
    marionette = pytest.importorskip("marionette_driver.marionette", reason="needs Marionette, from the ci extra")
    if not (program := shutil.which("firefox-esr") or shutil.which("firefox")):
        pytest.skip("needs firefox-esr or firefox on the PATH")
    folder, downloads = tmp_path_factory.mktemp("firefox"), tmp_path_factory.mktemp("downloads")
    log, prefs = folder / "gecko.log", {"browser.download.folderList": 2, "browser.download.dir": str(downloads)}
    driver = marionette.Marionette(
        bin=program, headless=True, port=0, workspace=folder, gecko_log=str(log), prefs=prefs
    )
    try:
        driver.start_session()
        driver.timeout.implicit = FIREFOX_WAIT_S
        driver.set_window_rect(width=500, height=900)
        yield FirefoxPage(driver, downloads)
    finally:
        driver.cleanup()
    assert not re.findall("JavaScript error: (?:file|data|http):.*", log.read_text())


@pytest.fixture
def served():
    """Start a command that serves pages, and return its address and its process."""
    pytest.importorskip("fastapi", reason="needs the console extra")
    processes = []

    def start(*arguments):
        command = [Path(sys.executable).with_name("wakeline"), *map(str, arguments)]
        processes.append(subprocess.Popen(command, stdout=subprocess.PIPE, text=True))
        return processes[-1].stdout.readline().split()[1], processes[-1]

    yield start
    for process in processes:
        process.kill()
        process.communicate()
