"""An instructor's hands and eyes on the console's page."""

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
