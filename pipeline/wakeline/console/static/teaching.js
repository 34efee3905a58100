// Record, Learn and Judge, and the dialog that shows a correction before it is kept.
import { Viewer } from "viewer";
import { find, make, on, say, write } from "./dom.js";
import { live, refreshFiles } from "./exercise.js";
import { ask } from "./link.js";
import { showLearned } from "./review.js";
import { clock } from "./units.js";

const [name, asTest, dialog] = ["#controller-name", "#as-test", "#correction"].map(find);
const USES = { train: "demonstration", test: "test", correction: "correction" };
const viewer = new Viewer(find("#correction-run"), { loop: true });
let named, corrected;

function takesSoFar(controller) {
  const isIt = ([each]) => each.localeCompare(controller.trim(), "en", { sensitivity: "accent" }) === 0;
  const counts = Object.entries(live.files.demonstrated).find(isIt)?.[1] ?? {};
  const takes = Object.entries(USES).flatMap(([use, word]) => (counts[use] ? [`${counts[use]} ${word}${counts[use] === 1 ? "" : "s"}`] : []));
  const advice = counts.draft ? "Press Learn again to see what your take-over would change." : "Press Record, then take over or start behaviours.";
  return `${takes.join(", ") || "No demonstrations"} so far. ${advice}`;
}

live.watchers.push(({ lesson, panel, running }) => {
  if (!panel?.driven) return;
  const known = JSON.stringify([panel.entity, lesson?.controller ?? panel.controller]);
  if (known !== named) [named, name.value] = [known, lesson?.controller ?? panel.controller ?? panel.entity.replace(/[^\w-]/g, "_")];
  name.disabled = asTest.disabled = Boolean(lesson);
  if (lesson) asTest.checked = lesson.test;
  find("#learn").hidden = Boolean(lesson?.test);
  find("#judge").hidden = Boolean(lesson);
  write(find("#record"), lesson ? "Stop" : "Record");
  write(find("#learn"), lesson?.logged ? "Save" : !lesson && panel.controller === name.value ? "Learn again" : "Learn");
  const recording = lesson ? `${lesson.entity}${lesson.test ? " as a test" : ""}, ${clock(lesson.seconds)}` : panel.correcting && `a correction of ${panel.controller}`;
  find("#lesson").className = recording ? "recording" : "soft";
  write(find("#lesson"), recording ? `● Recording ${recording}. ${running ? "" : "Press Run."}` : takesSoFar(name.value));
});

function showCorrection({ controller, said, lines, changes, drafts, scene }) {
  write(find("#correction h2"), changes ? `Keep this change to ${controller}?` : `Nothing in ${controller} would change`);
  find("#correction-said").replaceChildren(...said.map((text) => make("p", {}, text)));
  const line = ([mark, text]) => make({ old: "del", new: "ins", same: "span" }[mark], {}, text);
  find("#correction-lines").replaceChildren(...lines.map(line));
  find("#keep-correction").hidden = !changes;
  find("#discard-correction").hidden = !drafts;
  find("#correction-run").hidden = !scene;
  dialog.showModal();
  if (!scene) return;
  viewer.show(scene);
  viewer.play();
}

on("#record", "click", async () => {
  find("#placing").open = false;
  const stopping = live.frame.lesson;
  const message = await (stopping ? ask("stop_recording") : ask("record", { entity: live.selected, controller: name.value.trim(), test: asTest.checked }));
  await refreshFiles();
  return message;
});

/** Handle a button whose work takes a while. */
function onSlow(selector, words, work) {
  on(selector, "click", async ({ target: button }) => {
    button.disabled = true;
    say(words, { lasting: true });
    try {
      say((await work({ controller: name.value.trim(), entity: live.frame.lesson?.entity ?? live.selected })) ?? "");
    } finally {
      button.disabled = false;
    }
  });
}

onSlow("#learn", "Learning…", async (whom) => {
  const learned = await ask("learn", whom);
  await refreshFiles();
  corrected = whom.entity;
  if (learned.correction) return showCorrection(learned.correction);
  await showLearned(learned);
  return learned.message;
});

onSlow("#judge", "Judging…", async (whom) => {
  const { name: controller, verdict, checks } = await ask("judge", whom);
  find("#judgement h2").replaceChildren(`${controller} `, make("span", { className: `verdict ${verdict}` }, verdict));
  const item = ({ passed, text, advice }) => make("li", { className: passed ? "" : passed === null ? "unknown" : "failed" }, passed ? text : `${text} ${advice}`);
  find("#judgement ul").replaceChildren(...checks.map(item));
  find("#judgement").showModal();
});

async function settle(action, values) {
  dialog.close();
  const message = await ask(action, values);
  await refreshFiles();
  return message;
}

on("#keep-correction", "click", () => settle("keep_correction", { entity: corrected }));
on("#discard-correction", "click", () => settle("discard_correction"));
on(dialog, "close", () => viewer.pause());
on("#postpone-correction", "click", () => dialog.close());
