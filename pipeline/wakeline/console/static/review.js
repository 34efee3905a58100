// Looking through a recording or a run: scrubbing, the timeline, labels and the knowledge base.
import { find, make, offer, on, say, write } from "./dom.js";
import { live, refreshFiles, showExercise } from "./exercise.js";
import { ask } from "./link.js";
import { fit, redrawGround, scene, unpack } from "./map.js";
import { clock } from "./units.js";

const PLAY_MS = 30000; // for the whole recording
const [slider, form] = [find("#scrub"), find("#mark").elements];
/** What is under review. `span` and `bar` are null until they are chosen. Each watcher is called on any change but of the time. */
export const reviewed = { file: null, recording: null, entity: null, time_s: null, span: null, bar: null, ids: [], labels: [], watchers: [] };
let opened;
let bars = [];
let [seeking, playing] = [false, false];

export function switchTo(reviewing) {
  live.shown = !reviewing;
  document.body.classList.toggle("reviewing", reviewing);
  [find("#to-review").ariaPressed, find("#to-exercise").ariaPressed] = [reviewing, !reviewing];
  if (!reviewing) showExercise();
  else Object.assign(scene, { ids: [], tracks: [], land: [], ...opened, motion: [], ahead: () => 0, onSelect: select });
  fit();
}

async function seek() {
  if (seeking || !opened) return;
  seeking = true;
  try {
    for (let asked; asked !== slider.value; ) {
      asked = slider.value;
      reviewed.time_s = Number(asked);
      const motion = unpack(await ask("review_frame", { time_s: Number(asked) }));
      if (!live.shown) scene.motion = motion;
      write(find("#review-clock"), `${new Date(asked * 1000).toISOString().slice(0, 10)} ${clock(asked)} UTC`);
    }
  } finally {
    seeking = false;
  }
}

export function setSpan(start_s, end_s, bar = null) {
  Object.assign(reviewed, { span: { start_s, end_s }, bar });
  for (const watcher of reviewed.watchers) watcher();
}

function select(entity) {
  scene.selected = find("#review-entity").value = entity;
  Object.assign(reviewed, { entity, span: null, bar: null });
  for (const watcher of reviewed.watchers) watcher();
  loadTimeline();
  redrawGround();
}

function showTimeline() {
  const [first, last] = opened.span_s;
  const mine = bars.filter((bar) => (bar.row === "group" ? bar.members.split(";").includes(scene.selected) : bar.entity === scene.selected));
  const lanes = [];
  for (const bar of mine.sort((one, other) => one.row.localeCompare(other.row) || one.start - other.start)) {
    const text = bar.row === "group" ? `group led by ${bar.leader}: ${bar.members.replaceAll(";", ", ")}` : `${bar.maneuver} ${Math.round(bar.quality)}`;
    const button = make("button", { className: bar.row, title: [text, bar.target, bar.reason].filter(Boolean).join(" · ") }, text);
    button.style.cssText = `left: ${(100 * (bar.start - first)) / (last - first)}%; width: ${(100 * (bar.end - bar.start)) / (last - first)}%`;
    on(button, "click", () => {
      slider.value = bar.start;
      setSpan(bar.start, bar.end, bar);
      return seek();
    });
    const lane = lanes.find(({ row, end }) => row === bar.row && end <= bar.start) ?? lanes[lanes.push({ row: bar.row, element: make("div", { className: "lane" }) }) - 1];
    lane.end = bar.end;
    lane.element.append(button);
  }
  find("#timeline").replaceChildren(...lanes.map(({ element }) => element));
  if (!lanes.length) write(find("#timeline"), `No group or manoeuvre was found for ${scene.selected}.`);
}

export async function loadTimeline() {
  const { file, entity } = reviewed;
  if (!entity) return;
  write(find("#timeline"), "Finding groups and manoeuvres…");
  const found = await ask("timeline", { entity }).catch((error) => ({ bars: null, notes: [error.message] }));
  if (file !== reviewed.file || entity !== reviewed.entity) return;
  bars = found.bars ?? [];
  found.bars ? showTimeline() : find("#timeline").replaceChildren();
  find("#timeline").append(...found.notes.map((note) => make("p", { className: "hint" }, note)));
}

export async function open(file, recording, entity, time_s) {
  say(`Reading ${file}…`, { lasting: true });
  const { recordings, labels, ...setting } = await ask("open_review", { file, recording });
  say("");
  [opened, bars, find("#review-files").value] = [setting, [], file];
  Object.assign(offer(find("#review-recordings"), recordings), { value: setting.recording, hidden: recordings.length < 2 });
  Object.assign(reviewed, { file, recording: setting.recording, ids: setting.ids, labels });
  offer(find("#review-entity"), setting.ids);
  Object.assign(slider, { min: setting.span_s[0], max: setting.span_s[1], value: time_s ?? setting.span_s[0] });
  find("#hits").replaceChildren();
  find("#learned").hidden = true;
  switchTo(true);
  select(setting.ids.includes(entity) ? entity : setting.ids[0]);
  await seek();
}

/** Show a new controller driving beside a ghost of the demonstration. */
export async function showLearned({ run, entity, sentences }) {
  await open(run, null, entity);
  const words = ["Orange is the controller, and violet the demonstration.", "", ...sentences, "", `Under Exercise, it now drives ${entity}.`];
  Object.assign(find("#learned"), { hidden: false, textContent: words.join("\n") });
  if (!playing) find("#review-play").click();
}

on("#review-play", "click", async ({ target }) => {
  playing = !playing && Boolean(opened);
  if (playing && Number(slider.value) >= slider.max - 1e-3) slider.value = slider.min;
  write(target, playing ? "Pause" : "Play");
  while (playing && !live.shown && Number(slider.value) < slider.max - 1e-3) {
    slider.value = Number(slider.value) + ((slider.max - slider.min) * 40) / PLAY_MS;
    await Promise.all([seek(), new Promise((resolve) => setTimeout(resolve, 40))]);
  }
  playing = false;
  write(target, "Play");
});
on("#to-exercise", "click", () => switchTo(false));
on("#to-review", "click", () => Promise.all([switchTo(true), opened && select(find("#review-entity").value), seek(), refreshFiles()]));
on("#review-files", "change", ({ target }) => target.value && open(target.value));
on("#review-recordings", "change", ({ target }) => open(find("#review-files").value, target.value));
on("#review-entity", "change", ({ target }) => select(target.value));
on(slider, "input", seek);
on("#search", "click", async () => {
  if (!opened) throw new Error("No recording is open. Choose one at the top of the page.");
  say("Searching…", { lasting: true });
  const span = reviewed.span ?? { start_s: opened.span_s[0], end_s: opened.span_s[1] };
  const { words, hits } = await ask("search", { entity: reviewed.entity, target: form.target.value || null, ...span });
  const saver = (rank) => on(make("button", {}, "Save"), "click", () => ask("save_hit", { rank, name: `hit_${rank}` }));
  find("#hits").replaceChildren(...hits.map(({ rank, quality, labels, note }) => make("li", {}, `Quality ${Math.round(quality)}: ${labels} ${note} `, saver(rank))));
  return words;
});
