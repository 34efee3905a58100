// Labelling the stretch under review: correcting its label, and marking it as an example.
import { find, offer, on, write } from "./dom.js";
import { onStudyChange } from "./history.js";
import { ask } from "./link.js";
import { loadTimeline, reviewed, setSpan, viewer } from "./review.js";
import { listEntities } from "./roster.js";
import { clock } from "./units.js";

const form = find("#mark").elements;
let shownBar, shownFor;

const markOf = ({ maneuver, start, end, target }) => ({ maneuver, start_s: start, end_s: end, target });

reviewed.watchers.push(() => {
  const { span, bar, ids, labels, file, recording, entity } = reviewed;
  offer(find("#labels"), [...labels, "none"]);
  write(find("#span"), span ? `${clock(span.start_s)} to ${clock(span.end_s)}` : "No stretch is chosen.");
  const whose = JSON.stringify([file, recording, entity]);
  if (whose !== shownFor) listEntities(form.target, viewer.entities.filter(({ id }) => id !== entity && ids.includes(id)), { blank: "nobody" });
  if (bar ? bar !== shownBar : whose !== shownFor) [form.maneuver.value, form.target.value] = [bar?.maneuver ?? "", bar?.target ?? ""];
  [shownBar, shownFor] = [bar, whose];
});

onStudyChange(() => document.body.classList.contains("reviewing") && loadTimeline());

function chosenEntity() {
  if (!reviewed.entity) throw new Error("No recording is open. Choose one at the top of the page.");
  return reviewed.entity;
}

// The other end stays if it still makes a stretch. Otherwise it waits to be set.
on("#span-start", "click", () => chosenEntity() && setSpan(reviewed.time_s, Math.max(reviewed.time_s, reviewed.span?.end_s ?? -Infinity)));
on("#span-end", "click", () => chosenEntity() && setSpan(Math.min(reviewed.time_s, reviewed.span?.start_s ?? Infinity), reviewed.time_s));

on("#mark", "submit", async ({ submitter }) => {
  const [entity, { span, bar }] = [chosenEntity(), reviewed];
  if (!span) throw new Error("Choose a stretch first: click a bar on the timeline, or press From here and To here.");
  const marked = { maneuver: form.maneuver.value.trim(), target: form.target.value || null, ...span };
  const correcting = submitter.value === "corrections";
  const replaces = bar?.row === "match" ? markOf(bar) : null;
  const message = await (correcting ? ask("correct_label", { entity, marked, replaces }) : ask("mark_example", { entity, marked }));
  // The new label is now the chosen bar, so that a second correction replaces it.
  if (correcting && message.startsWith("Corrected") && reviewed.span === span) {
    const removed = marked.maneuver.toLowerCase() === "none";
    setSpan(span.start_s, span.end_s, removed ? null : { row: "match", entity, ...marked, start: span.start_s, end: span.end_s });
  }
  return message;
});
