// Returning to where the user was: after a reload from the tab's own storage, and after a restart from the study.
import { on, say } from "./dom.js";
import { live, select } from "./exercise.js";
import { ask, onReconnect } from "./link.js";
import { open, reviewed, switchTo } from "./review.js";

const SAVE_EVERY_MS = 1000;
let saved;
let left = false; // whether Exercise was pressed while a recording was being opened again
let waiting = null; // a recording to open again when Review is pressed, since reading it may take long

function view() {
  const { file, recording, entity, time_s } = waiting ?? reviewed;
  return { reviewing: !live.shown, selected: live.selected || null, file, recording, entity, time_s };
}

async function reopen() {
  if (!waiting) return;
  const { file, recording, entity, time_s } = waiting;
  left = false;
  await open(file, recording, entity, time_s).catch((error) => say(`${file} could not be opened again. ${error.message}`, { problem: true }));
  waiting = null;
  if (left) switchTo(false);
}

function goBack(place) {
  waiting = place.file ? place : null;
  if (place.reviewing) switchTo(true);
  return live.shown ? null : reopen();
}

function keep() {
  const now = (sessionStorage.view = JSON.stringify(view()));
  if (now !== saved) ask("keep_view", { view: view() }).then(() => (saved = now), () => {}); // a lost server is reported by the frames
}

/** Call it once the exercise is on the chart. */
export async function returnToPlace() {
  const { view: last, remark } = await ask("last_view");
  const place = sessionStorage.view ? JSON.parse(sessionStorage.view) : last;
  if (!live.selected && live.setting.ids.includes(place.selected)) select(place.selected);
  reviewed.watchers.push(() => (waiting = null));
  on("#to-review", "click", reopen);
  on("#to-exercise", "click", () => (left = true));
  on(window, "pagehide", keep);
  setInterval(keep, SAVE_EVERY_MS);
  onReconnect(() => goBack(view()));
  if (!reviewed.file) await goBack(place);
  if (remark) say(remark, { lasting: true });
}
