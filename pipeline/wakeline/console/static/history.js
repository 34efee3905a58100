// Undo and Redo, and the lists of what a study holds, with Delete and Restore.
import { find, isTyping, make, on, refill } from "./dom.js";
import { live, refreshFiles } from "./exercise.js";
import { ask } from "./link.js";

const MOST_SHOWN = 100; // of each list; the search box reaches the rest
const USES = { draft: "taken over, not kept yet", correction: "a correction" };
const listeners = [];
let revision, inventory;

/** Call this after any change to the study, whichever page made it. */
export const onStudyChange = (listener) => listeners.push(listener);

const button = (text, name, values) => on(make("button", {}, text), "click", () => ask(name, values));

function useOf({ key, use }) {
  if (!["", "train", "test"].includes(use)) return make("span", { className: "soft" }, USES[use] ?? use);
  const select = make("select", { ariaLabel: "Use" }, new Option("train", "train"), new Option("test", "test"));
  select.value = use || "train";
  return on(select, "change", () => {
    const chosen = select.value;
    select.value = use || "train"; // until the study says otherwise
    return ask("set_use", { key, use: chosen });
  });
}

function buttonsOf(list, item) {
  const { key, change } = item;
  if (change) return [button(list === "undone" ? "Do again" : "Restore", "restore", { number: change })];
  if (list === "versions") return [button("Restore", "restore_version", { key }), button("Delete", "delete_version", { key })];
  return [...(list === "demonstrations" ? [useOf(item)] : []), button("Delete", "delete_row", { table: list, key })];
}

function rowOf(list, item) {
  const deleted = item.change && list !== "undone";
  const when = item.time_s && new Date(item.time_s * 1000).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
  const detail = [item.detail, when && `${deleted ? "deleted" : item.change ? "undone" : "replaced"} ${when}`].filter(Boolean).join(", ");
  const words = make("span", { className: "words" }, make("b", {}, item.title), make("small", {}, detail));
  return make("li", { className: deleted ? "deleted" : "" }, words, ...buttonsOf(list, item));
}

function showLists() {
  if (!inventory) return;
  const sought = find("#history-search").value.trim().toLowerCase();
  refill(find("#history-faults"), inventory.faults, (faults) => faults.map((fault) => make("p", { className: "hint" }, fault)));
  for (const [list, all] of Object.entries(inventory.lists)) {
    const items = all.filter(({ title, detail }) => `${title} ${detail}`.toLowerCase().includes(sought));
    const [kept, deleted] = [items.filter(({ key }) => key), items.filter(({ key }) => !key)];
    const shown = [...kept.slice(0, MOST_SHOWN), ...deleted.slice(0, MOST_SHOWN)];
    const rest = items.length > shown.length ? `${items.length - shown.length} more. Search to find them.` : items.length ? "" : all.length ? "None matches." : "None.";
    refill(find(`#list-${list}`), [shown, rest], () => [...shown.map((item) => rowOf(list, item)), ...(rest ? [make("li", { className: "soft" }, rest)] : [])]);
  }
}

async function loadLists() {
  if (find("#history").hidden) return;
  const asked = revision;
  const answer = await ask("inventory");
  if (asked !== revision) return; // a newer one is on its way
  inventory = answer;
  showLists();
}

live.studyWatchers.push(async ({ study }) => {
  if (study === revision) return;
  const first = revision === undefined;
  revision = study;
  for (const [how, words] of Object.entries(await ask("undo_words"))) {
    Object.assign(find(`#${how}`), { disabled: !words, title: words ?? `There is nothing to ${how}` });
  }
  await Promise.all([loadLists(), first || refreshFiles()]);
  if (!first) for (const listener of listeners) listener();
});

for (const how of ["undo", "redo"]) on(`#${how}`, "click", () => ask(how));
on(window, "keydown", (event) => {
  const key = event.key?.toLowerCase();
  if (!(event.ctrlKey || event.metaKey) || !["z", "y"].includes(key) || isTyping(event.target)) return;
  event.preventDefault();
  if (!event.repeat) find(key === "y" || event.shiftKey ? "#redo" : "#undo").click();
});

function showHistory(shown) {
  find("#history").hidden = !shown;
  find("#to-history").ariaPressed = shown;
  document.body.classList.toggle("listing", shown);
  return loadLists();
}

on("#to-history", "click", () => showHistory(find("#history").hidden));
for (const other of ["#to-exercise", "#to-review"]) on(other, "click", () => showHistory(false));
on("#history-search", "input", showLists);
