"""An instructor's hands and eyes on the console's page."""

import json
import time
from pathlib import Path

import pytest

SCENARIOS = Path(__file__).parents[2] / "scenarios"
SLOW_MS = 240_000  # the first run compiles the simulator
CONVOY = [
    {"id": "ship", "vehicle": "ferry", "start": {"lat": 55, "lon": 11, "heading_deg": 0, "speed_mps": 6.17}},
    {"id": "boat", "vehicle": "rhib", "start": {"lat": 54.997, "lon": 11.003, "heading_deg": 0, "speed_mps": 6.17}},
]
# Notices fade by the clock, so the page keeps a list of them.
KEEP_NOTICES = """() => {
    window.notices = [];
    const keep = (changes) => notices.push(...changes.flatMap(({addedNodes}) => [...addedNodes].map(({data}) => data)));
    new MutationObserver(keep).observe(document.querySelector('#notice'), {childList: true});
}"""
# The frame under way may have been asked for too early, and one is all drawn only when the next has come.
CATCH_UP = """async () => {
    const {live} = await import('/static/exercise.js');
    for (let frames = 0, last = live.frame; frames < 3; last = live.frame, frames++)
        while (live.frame === last) await new Promise((rested) => setTimeout(rested, 5));
}"""
STEP = """async (seconds) => {
    const {ask} = await import('/static/link.js');
    for (let second = 0; second < seconds; second++) document.querySelector('#step').click();
    await ask('frame');  // which is answered after the steps
}"""
RAMMED = "document.querySelector('#events').textContent.includes(' ram victim')"


class Desk:
    """Time passes by the Step button, so that a run is the same however slow the machine is."""

    def __init__(self, page):
        self.page = page
        page.set_default_timeout(SLOW_MS)
        page.evaluate(KEEP_NOTICES)
        self.questions, self._consents = [], False
        page.on("dialog", self._answer)

    def _answer(self, dialog):
        self.questions.append(dialog.message)
        dialog.accept() if self._consents else dialog.dismiss()

    def will_answer(self, yes):
        self._consents = yes

    def reload(self):
        self.page.reload()
        self.page.evaluate(KEEP_NOTICES)

    def press(self, name):
        self.page.get_by_role("button", name=name, exact=True).click()

    def fill(self, form, **fields):
        for name, value in fields.items():
            field = self.page.locator(f"#{form} [name={name}]")
            (field.select_option if field.evaluate("e => e.tagName") == "SELECT" else field.fill)(str(value))

    def click_chart(self, x, y):
        self.page.locator("#map.picking").wait_for()
        self.page.locator("#map .traffic").click(position={"x": x, "y": y})

    def select(self, entity):
        self.page.get_by_label("Selected").select_option(entity)
        self.page.evaluate(CATCH_UP)

    def advance(self, seconds):
        self.page.evaluate(STEP, seconds)
        self.page.evaluate(CATCH_UP)

    def advance_until(self, condition, stride_s):
        for _ in range(100):
            if self.page.evaluate(condition):
                return
            self.advance(stride_s)
        pytest.fail(f"Never: {condition}")

    def hear(self, text):
        self.page.wait_for_function("(text) => notices.splice(0).some((each) => each.includes(text))", arg=text)

    def start(self, behavior, **fields):
        self.fill("behavior", what=behavior, **fields)
        self.press("Start")

    def juncture(self, label):
        self.page.locator("#triggers label", has_text=label).click()
        self.press("Critical Juncture")
        self.hear("Marked.")

    def see(self, selector, text):
        self.page.locator(selector, has_text=text).first.wait_for()

    def miss(self, selector, text):
        self.page.locator(selector, has_text=text).first.wait_for(state="detached")

    def undo(self, words):
        """Press Undo once it offers this change."""
        self.page.locator(f'#undo[title*="{words}"]').click()
        self.hear(f"Undone: {words}")

    def listed(self, name, text):
        """Return an item of one of the lists under History."""
        if self.page.locator("#history").is_hidden():
            self.press("History")
        return self.page.locator(f"#list-{name} li", has_text=text)

    def review(self, file, entity):
        self.press("Review")
        self.page.get_by_label("Open a recording or run").select_option(file)
        self.page.get_by_label("Entity", exact=True).select_option(entity)

    def reviewed(self, name):
        return self.page.evaluate("async (name) => (await import('/static/review.js')).reviewed[name]", name)

    def scrub(self, time_s):
        self.page.locator("#replay").get_by_label("Time", exact=True).evaluate(
            "(slider, time) => { slider.value = time; slider.dispatchEvent(new Event('input')); }", time_s
        )
        while abs(self.reviewed("time_s") - time_s) > 0.01:
            self.page.wait_for_timeout(20)

    def bars(self, text):
        return self.page.locator(f'#replay .timeline .match[title*="{text}"]')

    def choose_bar(self, text):
        self.bars(text).first.click()

    def choose_stretch(self, start_s, end_s):
        for time_s, button in ((start_s, "From here"), (end_s, "To here")):
            self.scrub(time_s)
            self.press(button)

    def save_hit(self, name):
        hit = self.page.locator("#hits li").first
        hit.get_by_role("textbox").fill(name)
        hit.get_by_role("button", name="Save").click()

    def label(self, maneuver, button="Correct the label"):
        self.fill("mark", maneuver=maneuver)
        self.press(button)


def await_place(study, holds):
    """Wait until the place to return to has been written, as it is every 2 s."""
    path, deadline_s = study / ".console/bookmark.json", time.monotonic() + SLOW_MS / 1000
    while not (path.exists() and holds(json.loads(path.read_text()))):
        assert time.monotonic() < deadline_s
        time.sleep(0.1)


def kill(desk, server):
    desk.page.close()
    server.kill()
    server.wait()
