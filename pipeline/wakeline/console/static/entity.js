// The selected entity's instruments, and its helm or stick on the keyboard.
import { find, isTyping, make, on, refill, write } from "./dom.js";
import { live, mayRestart, refreshFiles } from "./exercise.js";
import { ask } from "./link.js";
import { pick } from "./map.js";
import { KNOT_MPS, clock, inWords } from "./units.js";

const held = new Set();

function rowsOf({ readings, flies, target }) {
  const pair = (name, key) => [name, inWords(key, readings[key]), inWords(key, readings[`ordered_${key}`])];
  const rows = [["", "present", "ordered"], pair("Course", "course_deg"), pair("Speed", "speed_mps")];
  if (flies) rows.push(pair("Height", "alt_m"), ["Bank", inWords("roll_deg", readings.roll_deg), ""]);
  if (readings.hull < 100) rows.push(["Hull", inWords("hull", readings.hull), ""]);
  if (target) {
    rows.push(["Range", inWords("range_m", readings.range_m), `bearing ${inWords("bearing_deg", readings.bearing_deg)}`]);
    rows.push(["Closest", inWords("closest_m", readings.closest_m), readings.closest_in_s ? `in ${clock(readings.closest_in_s)}` : "now"]);
  }
  return rows;
}

live.watchers.push(({ panel }) => {
  find("#entity").hidden = !panel;
  find("#nobody").hidden = Boolean(panel);
  if (!panel) return;
  refill(find("#readings"), rowsOf(panel), (rows) =>
    rows.map((cells, row) => make("tr", {}, ...cells.map((cell, column) => make(row && column ? "td" : "th", {}, cell)))),
  );
  write(find("#target").options[0], panel.target && !find("#target").value ? `${panel.target} (its target)` : "its target");
  find(".driven").hidden = !panel.driven;
  write(find("#take"), panel.manual ? "Hand back" : "Take over");
  find("#keys").hidden = !panel.manual;
  write(
    find("#keys"),
    panel.flies ? "Hold ← → to roll, ↓ to pull and ↑ to push. + and − change the speed by 10 kn." : "← → change the course by 5° (1° with Shift), ↑ ↓ the speed by 1 kn.",
  );
});

function steer({ type, key, shiftKey, altKey, ctrlKey, metaKey, target }) {
  const panel = live.shown && live.frame?.panel;
  if (!panel?.manual || !/^(Arrow|[-+=]$)/.test(key)) return null;
  const down = type === "keydown";
  // A menu keeps the focus after it has been used, and must not keep the keys. Alt and an arrow still opens it.
  if (down ? isTyping(target) || altKey || ctrlKey || metaKey : !held.has(key)) return null;
  held[down ? "add" : "delete"](key);
  const axis = (pressed, less, more) => pressed(more) - pressed(less);
  const [now, holding] = [(name) => Number(down && key === name), (name) => Number(held.has(name))];
  return panel.flies
    ? { roll: axis(holding, "ArrowLeft", "ArrowRight"), pull: 0.6 * axis(holding, "ArrowUp", "ArrowDown"), faster_mps: 10 * KNOT_MPS * (axis(now, "-", "+") + now("=")) }
    : { turn_deg: (shiftKey ? 1 : 5) * axis(now, "ArrowLeft", "ArrowRight"), faster_mps: KNOT_MPS * axis(now, "ArrowDown", "ArrowUp") };
}

for (const type of ["keydown", "keyup"]) {
  on(window, type, (event) => {
    const change = steer(event);
    if (!change) return;
    event.preventDefault();
    return ask("steer", { entity: live.selected, ...change });
  });
}
// A field gives the keys back once its value has been entered or the chart has been clicked.
const leaveField = () => isTyping(document.activeElement) && document.activeElement.blur();
on(window, "keyup", ({ key }) => live.frame?.panel?.manual && ["Enter", "Escape"].includes(key) && leaveField());
find("#stage").addEventListener("pointerdown", ({ target }) => isTyping(target) || leaveField(), { capture: true });
on(window, "blur", () => {
  const pressed = held.size;
  held.clear();
  return pressed && ask("steer", { entity: live.selected });
});

on("#take", "click", async () => {
  const message = await ask(live.frame.panel.manual ? "hand_back" : "take_over", { entity: live.selected });
  await refreshFiles();
  return message;
});
on("#remove", "click", () => mayRestart() && ask("remove", { entity: live.selected }));
on("#move", "click", async () => {
  const entity = live.selected;
  const point = mayRestart() && (await pick(`Click where ${entity} starts.`));
  if (point) await ask("place", { entity, start: {}, ...point });
});
