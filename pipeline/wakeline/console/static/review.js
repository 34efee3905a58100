// Looking through a recording or a run: its viewer, its list of entities and its timeline.
import { Viewer } from "viewer";
import { find, offer, on, say } from "./dom.js";
import { live, refreshFiles } from "./exercise.js";
import { ask } from "./link.js";
import { eventBars, labelled, listEntities, searchable } from "./roster.js";

const FEW = 8; // with no more vehicles than this, all are shown at first
const SETTLE_MS = 300; // after the last zoom, before finer tracks are asked for
const ROWS = { match: "Labels", example: "Examples", group: "Groups" };

export const viewer = new Viewer(find("#replay"), { fills: true });
/** What is under review. `span` and `bar` are null until they are chosen. Each watcher is called on any change but of the time. */
export const reviewed = {
  ...{ file: null, recording: null, entity: null, span: null, bar: null, ids: [], labels: [], watchers: [] },
  get time_s() {
    return this.file ? viewer.time_s : null;
  },
};
let [recorded, added, whole, settling] = [[], [], true];
let instants = []; // the labels that stand for a moment, such as a take-off
let opening = Promise.resolve();
const turns = { tracks: 0, timeline: 0 }; // so that a late answer to an earlier question is dropped

export function switchTo(reviewing) {
  live.shown = !reviewing;
  document.body.classList.toggle("reviewing", reviewing);
  [find("#to-review").ariaPressed, find("#to-exercise").ariaPressed] = [reviewing, !reviewing];
  if (!reviewing) viewer.pause();
}

const isSame = (one, other) => other && one.row === other.row && one.maneuver === other.maneuver && one.target == other.target && Math.abs(one.start - other.start) < 0.01;
const markSpan = () => viewer.timeline.mark(reviewed.span, viewer.timeline.bars.find(({ source }) => source && isSame(source, reviewed.bar)));

function changed(changes) {
  Object.assign(reviewed, changes);
  markSpan();
  for (const watcher of reviewed.watchers) watcher();
}

export const setSpan = (start_s, end_s, bar = null) => changed({ span: { start_s, end_s }, bar });

/** Show further entities, such as a search hit, beside the recorded ones. */
export function showBeside(entities) {
  added = entities;
  viewer.setEntities([...recorded, ...added]);
}

/** A large recording comes thinned, so its tracks are asked for again whenever the window or the selection changes. */
function refine() {
  clearTimeout(settling);
  if (whole) return;
  settling = setTimeout(async () => {
    const turn = ++turns.tracks;
    const featured = viewer.featured.map(({ id }) => id).filter((id) => reviewed.ids.includes(id));
    const { tracks } = await ask("review_tracks", { window_s: viewer.window_s, featured }).catch((error) => say(error.message, { problem: true }) ?? {});
    if (turn !== turns.tracks || !tracks) return;
    recorded = recorded.map((entity, at) => ({ ...entity, ...tracks[at] }));
    showBeside(added);
  }, SETTLE_MS);
}

export function measureTo(id) {
  viewer.select(reviewed.entity, id);
  find("#review-other").value = viewer.other?.id ?? "";
  refine();
}

function select(entity) {
  find("#review-entity").value = entity;
  viewer.loop_s = null;
  viewer.select(entity);
  changed({ entity, span: null, bar: null });
  measureTo(viewer.companionOf(entity));
  viewer.timeline.show([]);
  loadTimeline();
}

/** Select an entity that may be out of sight, and go to where and when it is. */
function goTo(entity) {
  const { track } = viewer.entity(entity);
  if (!track.at(viewer.time_s)) viewer.seek(track.time_s.find((time_s, at) => time_s > viewer.time_s && track.path[at]) ?? track.span_s[0]);
  select(entity);
  viewer.chart.frame(viewer.window_s);
}

function barOf(source) {
  const { row, start, end, maneuver, quality, target, reason, leader, members } = source;
  const nameOf = (id) => viewer.entity(id)?.label ?? id;
  const bar = { row: ROWS[row], className: row, start_s: start, end_s: end, source };
  if (row === "group") {
    const others = members.split(";").filter((id) => id !== reviewed.entity);
    return { ...bar, label: `with ${others.map(nameOf).join(", ")}`, title: `led by ${nameOf(leader)}` };
  }
  const name = maneuver.replaceAll("_", " ");
  const title = [`quality ${Math.round(quality)} of 100`, target && `relative to ${nameOf(target)}`, reason].filter(Boolean).join("\n");
  if (row === "match" && instants.includes(maneuver)) {
    const label = target ? `${name} · ${nameOf(target)}` : name;
    return { ...bar, row: "Events", className: "match event", end_s: start, label, title, grave: maneuver === "loss" };
  }
  // Among many entities, a label says to whom it is relative.
  const whom = target && reviewed.ids.length > FEW ? ` · ${nameOf(target)}` : "";
  return { ...bar, label: `${name} ${Math.round(quality)}${whom}`, title };
}

export async function loadTimeline() {
  const [{ entity }, turn] = [reviewed, ++turns.timeline];
  if (!entity) return;
  const list = (bars, note) => turn === turns.timeline && [viewer.timeline.show(bars, note), markSpan()];
  let bars = viewer.timeline.bars;
  try {
    list(bars, "Finding groups and manoeuvres…");
    const events = eventBars(await ask("review_events", { entity }), viewer);
    list((bars = bars.length ? bars : events), "Finding groups and manoeuvres…");
    const found = await ask("timeline", { entity });
    const labels = Object.keys(ROWS).flatMap((row) => found.bars.filter((bar) => bar.row === row).map(barOf));
    const eventsFirst = (one, other) => (other.row === "Events") - (one.row === "Events");
    list([...events, ...labels].sort(eventsFirst), labels.length ? "" : `No group or manoeuvre was found for ${entity}.`);
    Object.assign(find("#passed-over"), { hidden: !found.notes.length, textContent: found.notes.join("\n") });
  } catch (error) {
    list(bars, error.message);
  }
}

/** Files are opened in turn, so that the one on the page is always the one that the server holds and labels. */
export function open(...which) {
  const opened = opening.then(() => show(...which));
  opening = opened.catch(() => (find("#review-files").value = reviewed.file ?? ""));
  return opened;
}

async function show(file, recording, entity, time_s) {
  clearTimeout(settling);
  say(`Reading ${file}…`, { lasting: true });
  const opened = await ask("open_review", { file, recording });
  const ids = opened.entities.map(({ id }) => id);
  const selected = ids.includes(entity) ? entity : opened.liveliest;
  const found = await ask("review_tracks", { window_s: opened.span_s, featured: [selected] });
  say("");
  turns.tracks++;
  instants = opened.instants;
  [recorded, added, whole] = [labelled(opened.entities).map((each, at) => ({ ...each, ...found.tracks[at] })), [], found.whole];
  [find("#review-files").value, find("#review-search").value, find("#learned").hidden] = [file, "", true];
  Object.assign(offer(find("#review-recordings"), opened.recordings), { value: opened.recording, hidden: opened.recordings.length < 2 });
  Object.assign(reviewed, { file, recording: opened.recording, ids, labels: opened.labels });
  [find("#replay").hidden, find("#unopened").hidden] = [false, true];
  switchTo(true);
  viewer.pause();
  viewer.show({ entities: recorded, selected, land: opened.land, span_s: opened.span_s, dated: true, selectable: true });
  listEntities(find("#review-entity"), viewer.entities);
  listEntities(find("#review-other"), viewer.entities, { blank: "nobody" });
  goTo(viewer.entity(selected).twin && !entity ? viewer.entity(selected).twin : selected);
  if (ids.length <= FEW && !viewer.chart.following) viewer.chart.fitAll();
  if (time_s != null) viewer.seek(time_s);
}

/** Show a new controller driving beside a ghost of the demonstration. */
export async function showLearned({ run, entity, sentences }) {
  await open(run, null, entity);
  const words = ["The ringed one is the controller, and the violet one the demonstration.", "", ...sentences, "", `Under Exercise, it now drives ${entity}.`];
  Object.assign(find("#learned"), { hidden: false, textContent: words.join("\n") });
  viewer.chart.frame(viewer.span_s);
  viewer.setRate((viewer.span_s[1] - viewer.span_s[0]) / 30);
  viewer.play();
}

viewer.onPick = (id, asOther) => reviewed.ids.includes(id) && (asOther ? measureTo(id) : select(id));
viewer.onWindow = refine;
viewer.timeline.onSpan = setSpan;
viewer.timeline.onBar = ({ source }) => {
  if (!source) return;
  setSpan(source.start, source.end, source);
  if (source.target) measureTo(source.target);
};
searchable(find("#review-search"), find("#review-entity"), viewer, goTo);
on(window, "keydown", (event) => !live.shown && reviewed.file && event.target === document.body && viewer.press(event));
on("#to-exercise", "click", () => switchTo(false));
on("#to-review", "click", () => Promise.all([switchTo(true), loadTimeline(), refreshFiles()]));
on("#review-files", "change", ({ target }) => target.value && open(target.value));
on("#review-recordings", "change", ({ target }) => open(find("#review-files").value, target.value));
on("#review-entity", "change", ({ target }) => goTo(target.value));
on("#review-other", "change", ({ target }) => measureTo(target.value));
on("#span-zoom", "click", () => {
  if (!reviewed.span) throw new Error("Choose a stretch first: click a bar on the timeline, or press From here and To here.");
  viewer.focusOn(reviewed.span.start_s, reviewed.span.end_s);
});
