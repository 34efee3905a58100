// What drives the selected entity: assigning it, its graph with the active step lit, and its parameters.
import { find, make, offer, on, write } from "./dom.js";
import { live, refreshFiles } from "./exercise.js";
import { ask } from "./link.js";
import { caption, fromScreen, toScreen } from "./units.js";

const chooser = find("#assign").elements.file;
let drawn;

const withoutEvidence = (text) => text.split("\n")[0];
const stepOf = (key) => parseInt(key) || 0; // "start" comes first, and "2/attack" belongs to step 2

function boxes({ nodes, edges }) {
  return Object.entries(nodes)
    .sort(([first], [second]) => stepOf(first) - stepOf(second))
    .flatMap(([key, text]) => {
      const links = edges.filter(([, to]) => to === key).map(([from, , words]) => `from ${from.split("/").at(-1)}${words && ` (${withoutEvidence(words)})`}`);
      const box = make("div", { className: "box", title: text }, withoutEvidence(text));
      box.dataset.key = key;
      return [make("div", { className: "link" }, links.length ? `↓ ${links.join("; ")}` : ""), box];
    });
}

function parameter(entity, [path, value]) {
  const key = path.findLast((part) => typeof part === "string");
  const input = make("input", { type: "number", step: "any", value: toScreen(key, value) });
  on(input, "change", async () => {
    try {
      const message = await ask("tune", { entity, path, value: fromScreen(key, input.value) });
      await refreshFiles();
      return message;
    } catch (error) {
      input.value = toScreen(key, value); // a field shows only what holds
      throw error;
    }
  });
  const parts = { when: " when", until: " until", next: ` branch ${path[3] + 1}`, rules: path[3] === "rules" && ` rule ${path[4] + 1}` };
  return make("label", {}, `step ${path[1] + 1}${parts[path[2]] || ""}: ${caption(key)} `, input);
}

async function showRoles() {
  const roles = chooser.value ? await ask("roles_of", { file: chooser.value }) : [];
  const others = live.setting.ids.filter((id) => id !== live.selected);
  find("#roles").replaceChildren(...roles.map((name) => make("label", {}, `${name} `, offer(make("select", { title: name }), others, "as it finds"))));
}

live.watchers.push(async ({ panel, lesson }) => {
  if (!panel?.driven) return;
  find("#graph").hidden = lesson?.entity === panel.entity; // it would shift the buttons at every order
  if (drawn !== `${panel.version} ${panel.entity}`) {
    drawn = `${panel.version} ${panel.entity}`;
    const { graph, parameters } = await ask("controller_of", { entity: panel.entity });
    find("#graph").replaceChildren(...(graph ? boxes(graph) : []));
    find("#parameters").replaceChildren(...parameters.map((each) => parameter(panel.entity, each)));
    find("#tuning").hidden = !parameters.length;
    chooser.value = panel.file ?? "";
    await showRoles();
  }
  for (const box of find("#graph").querySelectorAll(".box")) box.classList.toggle("active", panel.active.includes(box.dataset.key));
  find("#waiting").hidden = !panel.waiting.length;
  write(find("#waiting"), panel.waiting.join("\n"));
});

on(chooser, "change", showRoles);
on("#assign", "submit", () => {
  const roles = [...find("#roles").querySelectorAll("select")].filter(({ value }) => value).map(({ title, value }) => [title, value]);
  return ask("assign", { entity: live.selected, file: chooser.value || null, roles: Object.fromEntries(roles) });
});
