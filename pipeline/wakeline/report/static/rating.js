// The blind rating page. Served, it sends each answer to the study; as a file, it keeps them for a CSV.
import { Viewer } from "viewer";

const { clips, seed, study } = JSON.parse(document.querySelector("#clips").textContent);
const QUESTIONS = ["quality", "realism", "guess"];
const PLAY_S = 12; // for a whole clip
const EASED_FRAMES = 2; // at each end of a clip, where its smoothing slows it down
const DOUBLE_CLICK_MS = 500; // the usual setting of desktop systems
const find = (selector) => document.querySelector(selector);
const viewer = new Viewer(find("#clip"), { loop: true });
let rater, order, saved, at, clip, answer, retry, lastAnswer;
let saving = false;

const spelling = (name) => name.normalize("NFKC").toUpperCase().toLowerCase().trim().replace(/\s+/g, " ");

async function ask(address, options) {
  const response = await fetch(address, options).catch(() => {
    throw new Error("The server does not answer. Check your connection, and that wakeline rate is running.");
  });
  if (response.ok) return response.json();
  const { detail } = await response.json().catch(() => ({}));
  throw new Error(typeof detail === "string" ? detail : `The server answered: ${response.statusText}.`);
}

const onServer = {
  load: () => ask(`answers?${new URLSearchParams({ rater })}`),
  save: (row) => ask("answers", { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(row) }),
};

// A browser gives all local files one storage, so the key names the study as well as the rater.
const inBrowser = {
  key: () => `wakeline/${study.mark}/${spelling(rater)}`,
  read: (key) => JSON.parse(localStorage.getItem(key) ?? "[]"),
  load() {
    // Pages of version 0.1.0 kept the answers of all studies under the name alone.
    const older = Object.keys(localStorage).filter((key) => spelling(key) === `wakeline ${spelling(rater)}`);
    return [...older.flatMap(this.read).filter((row) => study.ids.includes(row.clip)), ...this.read(this.key())];
  },
  save(row) {
    localStorage.setItem(this.key(), JSON.stringify([...this.read(this.key()), { ...row, saved_at: new Date() }]));
  },
};
const store = study ? inBrowser : onServer;
const byClip = (rows) => new Map(rows.map((row) => [row.clip, row]));

function hash(text) {
  let value = 2166136261;
  for (const letter of text) value = Math.imul(value ^ letter.codePointAt(0) ^ (value >>> 15), 16777619);
  return value >>> 0;
}

/** Run a step that may fail. If it does, say so at the top of the screen, with a button that tries it again. */
async function attempt(what, step) {
  find("#problem").hidden = true;
  try {
    await step();
  } catch (error) {
    const cure = study ? " Let this page store data, or open it in another browser." : "";
    find("#problem span").textContent = `${what} ${error.message}${cure}`;
    find("#problem").hidden = false;
    retry = () => attempt(what, step);
  }
}

/** Show the clip at this place in the rater's order, with any answers given. Past the last one, the work is done. */
function show(place) {
  [at, clip] = [place, order[place]];
  clip ? play(clip) : viewer.pause();
  const given = saved.get(clip?.id) ?? {};
  answer = new Map(QUESTIONS.filter((each) => (given[each] ?? null) !== null).map((each) => [each, String(given[each])]));
  find("#progress").textContent = clip ? `Clip ${at + 1} of ${order.length}` : `All ${order.length} clips are rated`;
  find("#aim").textContent = clip ? `The aim: ${clip.aim}` : "";
  find("#start").hidden = find("#problem").hidden = true;
  find("#rating").hidden = find("#again").hidden = find("#next").hidden = find("#take-back").hidden = !clip;
  find("#done").hidden = Boolean(clip);
  find("#moves").hidden = false;
  scrollTo(0, 0);
  mark();
}

const firstUnrated = () => [...order, {}].findIndex(({ id }) => !saved.has(id));
const open = () => QUESTIONS.find((question) => !answer.has(question));

function mark() {
  for (const group of document.querySelectorAll("fieldset")) {
    group.classList.toggle("open", group.name === open());
    for (const button of group.querySelectorAll("button")) button.ariaPressed = answer.get(group.name) === button.value;
  }
  find("#previous").disabled = at === 0;
  find("#next").disabled = !saved.has(clip?.id);
  find("#take-back").disabled = at === 0 && !answer.size;
  find("#download").hidden = !study || !saved.size;
}

/** The third answer saves the clip and moves on. A change to a rated clip is saved at once, and the clip stays. */
async function choose(question, value) {
  const changing = !open() && saved.has(clip.id);
  answer.set(question, value);
  mark();
  if (open()) return;
  const row = { clip: clip.id, rater, ...Object.fromEntries(answer) };
  await attempt("That answer is not saved.", async () => {
    saving = true;
    try {
      await store.save(row);
    } finally {
      saving = false;
    }
    saved.set(row.clip, row);
    if (!changing) show(firstUnrated());
  });
}

/** Take back the last answer. On a clip that has none yet, that is the last one on the clip before. */
function takeBack() {
  if (!answer.size) show(at - 1);
  answer.delete([...answer.keys()].at(-1));
  mark();
}

/** The viewer is given no name, place or date, so the clip stays blind. */
function play({ kind, duration_s, own, other }) {
  const shown = (path) => path.slice(EASED_FRAMES, -EASED_FRAMES);
  const time_s = shown(own).map((_, frame) => (frame * duration_s) / (own.length - 1));
  const entities = [{ id: "own", colour: "#7a3fb0", path: own }, { id: "other", colour: "#66727f", path: other }]
    .filter(({ path }) => path.length)
    .map((each) => ({ ...each, kind, label: "", time_s, path: shown(each.path) }));
  viewer.show({ entities, selected: "own", other: "other", play_s: PLAY_S });
  viewer.play();
}

function download() {
  // A leading apostrophe keeps a name such as =A1 from becoming a formula.
  const cell = (value) => `"${String(value ?? "").replace(/^[=+\-@]/, "'$&").replaceAll('"', '""')}"`;
  const columns = ["clip", "rater", ...QUESTIONS, "saved_at"];
  const lines = [columns, ...store.load().map((row) => columns.map((column) => cell(row[column])))];
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob(lines.map((line) => `${line.join(",")}\n`), { type: "text/csv" }));
  link.download = `answers-${rater.replace(/[^\p{L}\p{N}]+/gu, "-")}.csv`;
  link.click();
}

/** Act on a click, unless it is the second half of a double click on an answer that has brought up the next clip. */
function onClick(button, act) {
  button.addEventListener("click", ({ detail, timeStamp }) => {
    const tappedTwice = detail > 0 && lastAnswer?.button === button && timeStamp - lastAnswer.timeStamp < DOUBLE_CLICK_MS;
    if (saving || (lastAnswer && lastAnswer.at !== at && (detail > 1 || tappedTwice))) return;
    lastAnswer = detail > 0 && button.closest("fieldset") ? { button, timeStamp, at } : null;
    button.blur(); // or else Enter and Space would press it again on the next clip
    act();
  });
}

find("#start").addEventListener("submit", (event) => {
  event.preventDefault();
  rater = find("#rater").value.trim();
  const place = ({ id }) => hash(`${seed} ${spelling(rater)} ${id}`);
  order = clips.toSorted((first, second) => place(first) - place(second));
  attempt("Your earlier answers cannot be read.", async () => {
    saved = byClip(await store.load());
    show(firstUnrated());
  });
});
for (const button of document.querySelectorAll("fieldset button")) {
  onClick(button, () => choose(button.closest("fieldset").name, button.value));
}
onClick(find("#previous"), () => show(at - 1));
onClick(find("#next"), () => show(at + 1 < order.length ? at + 1 : firstUnrated()));
onClick(find("#take-back"), takeBack);
onClick(find("#again"), () => play(clip));
onClick(find("#retry"), () => retry());
onClick(find("#download"), download);
onClick(find("#leave"), () => location.reload());
addEventListener("keydown", ({ key, repeat, ctrlKey, metaKey, altKey, target }) => {
  if (!answer || repeat || ctrlKey || metaKey || altKey || target.matches("input, select")) return;
  const buttons = document.querySelectorAll("#rating:not([hidden]) .open button, #moves button:not([hidden])");
  [...buttons].find(({ dataset }) => dataset.key === key.toLowerCase())?.click();
});
