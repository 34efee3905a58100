// The running exercise: its clock, its scenario, and the frames that everything else is drawn from.
import { find, make, offer, on, refill, say, write } from "./dom.js";
import { ask } from "./link.js";
import { fit, pick, showEvents, showFrame, showSetting, viewer } from "./map.js";
import { listEntities, searchable } from "./roster.js";
import { clock, fromScreen } from "./units.js";

const FRAME_MS = 80;
const EVENTS_MS = 500;

/** The latest of each from the server, and who is told of a new frame: `watchers` only while the exercise is shown. */
export const live = { setting: null, frame: null, files: null, selected: "", watchers: [], studyWatchers: [], shown: true };
let [framedMs, eventsMs, eventsShown] = [0, 0, null];

export function select(entity) {
  live.selected = find("#selected").value = entity;
  find("#target").value = "";
  viewer.select(entity);
}

export async function refreshFiles() {
  live.files = await ask("files");
  offer(find("#scenarios"), live.files.scenarios, "Open…");
  const coast = live.setting?.coast ?? ""; // a scenario may name one that is not in the list
  offer(find("#coasts"), [...new Set([...live.files.coasts, coast])].filter(Boolean), "No coast").value = coast;
  offer(find("#assign").elements.file, live.files.controllers, "None");
  offer(find("#review-files"), live.files.recordings, "Open a recording or run…");
}

/** The exercise's time, which runs on between frames by one step at most. */
const now = () => live.frame.time_s + (live.frame.running ? Math.min(((performance.now() - framedMs) / 1000) * live.frame.rate, live.setting.step_s) : 0);

async function restarted(before) {
  const { ids, vehicles, origin } = (live.setting = await ask("setting"));
  showSetting(live.setting, now, () => live.frame.running);
  if (live.frame.revision === live.setting.revision) showFrame(live.frame);
  if (String(origin) !== String(before?.origin)) fit();
  listEntities(find("#selected"), viewer.entities, { blank: "nobody" });
  select(ids.includes(live.selected) ? live.selected : "");
  offer(find("#target"), ids, "its controller's target");
  offer(find("#place").elements.vehicle, [...vehicles.sea, ...vehicles.air]);
  if (!before) find("#placing").open = !ids.length;
  suggestName();
  await refreshFiles();
}

async function showTimeline({ revision, events, panel }) {
  if (panel?.entity === live.selected && (panel.target ?? undefined) !== viewer.other?.id) viewer.select(live.selected, panel.target);
  const key = JSON.stringify([revision, events, live.selected]);
  if (key === eventsShown || performance.now() < eventsMs + EVENTS_MS) return;
  [eventsShown, eventsMs] = [key, performance.now()];
  showEvents(await ask("run_events", { entity: live.selected || null }));
}

async function poll() {
  const [frame, before] = [await ask("frame", { entity: live.selected || null, target: find("#target").value || null }), live.frame];
  live.frame = frame;
  if (frame.time_s !== before?.time_s) framedMs = performance.now();
  if (frame.name !== before?.name) find("#scenario-name").value = frame.name;
  if (frame.revision !== live.setting?.revision) return restarted(live.setting);
  if (frame.fault) say(frame.fault, { problem: true });
  showFrame(frame);
  find("#unsaved").hidden = !frame.unsaved;
  for (const watcher of live.studyWatchers) await watcher(frame);
  if (!live.shown) return;
  await showTimeline(frame);
  write(find("#play"), frame.running ? "Pause" : "Run");
  write(find("#clock"), clock(frame.time_s));
  if (frame.rate !== before?.rate || !find("#rate").matches(":focus")) find("#rate").value = frame.rate;
  refill(find("#flags"), frame.flags, (flags) =>
    Object.entries(flags).map(([name, disabled]) => on(make("button", { disabled }, `Raise flag: ${name}`), "click", () => ask("raise_flag", { name }))),
  );
  refill(find("#events"), frame.events, (events) => events.toReversed().map(([time, ...words]) => make("li", {}, `${clock(time)} ${words.join(" ")}`)));
  for (const watcher of live.watchers) await watcher(frame);
}

/** Ask for frames for ever. `begin` is called once, when the first has been drawn. */
export async function keepPolling(begin) {
  for (let begun = false; ; ) {
    const slow = setTimeout(() => find("#notice").textContent || say("Preparing the simulator. Only the first run takes this long.", { lasting: true }), 2500);
    const rest = new Promise((resolve) => setTimeout(resolve, FRAME_MS));
    await poll().catch(async (error) => {
      say(error.message, { problem: true });
      await new Promise((resolve) => setTimeout(resolve, 2000));
    });
    clearTimeout(slow);
    if (find("#notice").textContent.startsWith("Preparing")) say("");
    if (!begun && live.files) begun = begin().catch((error) => say(error.message, { problem: true }));
    await rest;
  }
}

function suggestName() {
  const { vehicle, entity, alt_m, speed_mps } = find("#place").elements;
  const flies = live.setting.vehicles.air.includes(vehicle.value);
  if (flies === alt_m.parentElement.hidden) speed_mps.value = flies ? 300 : 10;
  alt_m.parentElement.hidden = !flies;
  const taken = new Set(live.setting.ids);
  entity.value = vehicle.value;
  for (let number = 2; taken.has(entity.value); number++) entity.value = `${vehicle.value}_${number}`;
}

/** Placing goes back to the start of the run, which would end a recording. */
export const mayRestart = () => !live.frame.lesson || confirm("This goes back to the start and ends the recording. Go on?");

on(find("#place").elements.vehicle, "change", suggestName);
on("#place", "submit", async ({ target: { elements } }) => {
  const keys = ["heading_deg", "speed_mps", "alt_m"].filter((key) => !elements[key].parentElement.hidden);
  const start = Object.fromEntries(keys.map((key) => [key, fromScreen(key, elements[key].value)]));
  const [entity, vehicle] = [elements.entity.value.trim(), elements.vehicle.value];
  const point = mayRestart() && (await pick(`Click where ${entity} starts.`));
  if (!point) return;
  await ask("place", { entity, vehicle, start, ...point });
  live.selected = entity;
});
viewer.onPick = select;
searchable(find("#selected-search"), find("#selected"), viewer, select, "nobody");
on("#selected", "change", ({ target }) => select(target.value));
on("#play", "click", () => ask("play", { running: find("#play").textContent === "Run" }));
on("#step", "click", () => ask("step"));
on("#restart", "click", () => mayRestart() && ask("restart"));
on("#rate", "change", ({ target }) => ask("pace", { rate: Number(target.value) }).then(() => target.blur()));
on("#coasts", "change", ({ target }) => {
  const file = target.value || null;
  target.value = live.setting.coast; // until the server has taken the new one
  return mayRestart() && ask("set_coast", { file });
});
on("#revert", "click", () => mayRestart() && ask("revert_scenario"));
on("#new-scenario", "click", () => mayRestart() && ask("new_scenario"));
on("#scenarios", "change", async ({ target }) => {
  const file = target.value;
  target.value = "";
  return file && mayRestart() && ask("open_scenario", { file });
});
on("#save-scenario", "click", async () => {
  const message = await ask("save_scenario", { name: find("#scenario-name").value.trim() });
  await refreshFiles();
  return message;
});
