// Searching the knowledge base. A hit plays beside the stretch that was searched for, and can be saved.
import { find, make, on, say } from "./dom.js";
import { refreshFiles } from "./exercise.js";
import { ask } from "./link.js";
import { measureTo, reviewed, showBeside, viewer } from "./review.js";

const PLAY_S = 15; // for the whole stretch
let searched = null; // whose the listed hits are

const whose = () => JSON.stringify([reviewed.file, reviewed.recording, reviewed.entity]);

function stop() {
  for (const button of find("#hits").querySelectorAll("[aria-pressed]")) button.ariaPressed = false;
  viewer.loop_s = null;
  showBeside([]);
}

async function play(rank, button) {
  const [asked, wasPlaying] = [searched, button.ariaPressed === "true"];
  if (wasPlaying) return stop();
  const track = await ask("hit_run", { rank });
  if (asked !== searched) return;
  stop();
  button.ariaPressed = true;
  const { id, kind, length_m } = viewer.selected;
  const [start_s, end_s] = [track.time_s[0], track.time_s.at(-1)];
  showBeside([{ id: `${id} (hit ${rank})`, label: `hit ${rank}`, twin: id, kind, length_m, ...track }]);
  viewer.focusOn(start_s, end_s);
  viewer.loop_s = [start_s, end_s];
  viewer.setRate((end_s - start_s) / PLAY_S);
  viewer.play();
}

function item({ rank, quality, labels, note }) {
  const player = on(make("button", { type: "button", ariaPressed: false }, "Play beside"), "click", () => play(rank, player));
  const name = make("input", { value: `hit_${rank}`, ariaLabel: `Name for hit ${rank}`, required: true, size: 10 });
  const form = on(make("form", { className: "row" }, player, name, make("button", {}, "Save")), "submit", async () => {
    const message = await ask("save_hit", { rank, name: name.value.trim() });
    await refreshFiles();
    return message;
  });
  return make("li", {}, make("b", {}, `Quality ${Math.round(quality)}`), `: ${labels.replaceAll(" ", ", ").replaceAll("_", " ") || "a steady course"}. `, make("small", {}, note), form);
}

function clear() {
  stop();
  searched = null;
  find("#hits").replaceChildren();
}

reviewed.watchers.push(() => searched && searched.whose !== whose() && clear());

on("#search", "click", async () => {
  if (!reviewed.entity) throw new Error("No recording is open. Choose one at the top of the page.");
  clear();
  say("Searching…", { lasting: true });
  const asked = (searched = { whose: whose() });
  const [start_s, end_s] = viewer.selected.track.span_s;
  const target = find("#mark").elements.target.value || null;
  const { words, about, hits } = await ask("search", { entity: reviewed.entity, target, ...(reviewed.span ?? { start_s, end_s }) });
  if (asked !== searched) return say("");
  if (about) measureTo(about);
  find("#hits").replaceChildren(...hits.map(item));
  find("#hits").scrollIntoView({ block: "nearest" });
  if (hits.length) await play(hits[0].rank, find("#hits button"));
  return words;
});
