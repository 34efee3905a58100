// Giving orders: behaviours, triggers and Critical Juncture.
import { find, make, offer, on, refill, write } from "./dom.js";
import { live, refreshFiles } from "./exercise.js";
import { ask } from "./link.js";
import { pick } from "./map.js";
import { caption, fromScreen, inWords } from "./units.js";

// Each behaviour's name and keys. A number is in the screen's unit, and an empty one is left to the vehicle.
const STATION = { target: "", range_m: 200, bearing_deg: 90, relative: ["her bow", "true north"], speed_mps: "" };
const BEHAVIOURS = {
  maintain_station: ["Maintain station", STATION],
  approach: ["Approach", STATION],
  move_to: ["Move to", { speed_mps: "" }],
  formation: ["Formation", { target: "", shape: ["line", "row", "v"], spacing_m: 200 }],
  ram: ["Ram", { target: "" }],
  fire: ["Fire", { target: "", range_m: 900 }],
  wait: ["Wait", {}],
  avoid_entities: ["Avoid entities", {}],
  avoid_land: ["Avoid land", {}],
};
const [behaviour, trigger] = [find("#behavior").elements, find("#trigger").elements];

function fieldFor(name, usual, others) {
  const choices = name === "target" ? others : Array.isArray(usual) && usual;
  const input = choices ? offer(make("select", { name }), choices) : make("input", { name, type: "number", step: "any", value: usual });
  const words = name === "relative" ? "bearing from" : caption(name);
  return make("label", {}, `${words[0].toUpperCase()}${words.slice(1)} `, input);
}

function showFields() {
  refill(find("#behavior-fields"), [behaviour.what.value, live.selected, live.setting.revision], ([what]) => {
    const others = live.setting.ids.filter((id) => id !== live.selected);
    return Object.entries(BEHAVIOURS[what][1]).map(([name, usual]) => fieldFor(name, usual, others));
  });
}

function showTriggers(triggers) {
  const words = ({ what, of, target, name }) =>
    ({ distance: `${of} to ${target}`, within_range: `nearest to ${of}`, hull: `hull of ${of}`, flag: `flag ${name}` })[what];
  const remover = (text, number) => on(make("button", { ariaLabel: `Remove the trigger ${text}` }, "×"), "click", () => ask("remove_trigger", { number }));
  refill(find("#triggers"), triggers.map(words), (all) =>
    all.map((text, at) => make("div", {}, make("label", {}, make("input", { type: "checkbox" }), ` ${text} `, make("output")), remover(text, at))),
  );
  find("#triggers").querySelectorAll("output").forEach((output, at) => {
    write(output, triggers[at].what === "flag" ? "" : inWords(triggers[at].what === "hull" ? "hull" : "range_m", triggers[at].value));
  });
}

live.watchers.push((frame) => {
  if (!frame.panel?.driven) return;
  showFields();
  showTriggers(frame.triggers);
  for (const name of ["of", "target"]) if (find("#trigger-panel").open) offer(trigger[name], live.setting.ids);
  find("#juncture").disabled = !frame.lesson;
  refill(find("#behaviors"), frame.panel.behaviors, (running) =>
    running.map((what) => on(make("button", {}, `Stop: ${BEHAVIOURS[what]?.[0] ?? what}`), "click", () => stop(what))),
  );
});

async function stop(what) {
  const message = await ask("stop_behavior", { entity: live.selected, what });
  await refreshFiles();
  return message;
}

behaviour.what.append(...Object.entries(BEHAVIOURS).map(([what, [name]]) => new Option(name, what)));
on(behaviour.what, "change", showFields);
on("#behavior", "submit", async () => {
  const [entity, what, keys] = [live.selected, behaviour.what.value, {}];
  for (const { name, value, type, selectedIndex } of find("#behavior-fields").querySelectorAll("[name]")) {
    if (value) keys[name] = name === "relative" ? selectedIndex === 0 : type === "number" ? fromScreen(name, value) : value;
  }
  const point = what === "move_to" ? await pick(`Click where ${entity} is to go.`) : {};
  return point && ask("start_behavior", { entity, what, keys: { ...keys, ...point } });
});

on(trigger.what, "change", ({ target: { value } }) => {
  const needed = { distance: ["of", "target"], flag: ["name"] }[value] ?? ["of"];
  for (const name of ["of", "target", "name"]) trigger[name].parentElement.hidden = !needed.includes(name);
});
on("#trigger", "submit", () => {
  const given = ["of", "target", "name"].map((name) => [name, trigger[name].value]).filter(([, value]) => value);
  return ask("add_trigger", { what: trigger.what.value, cells: Object.fromEntries(given) });
});
on("#juncture", "click", async () => {
  const boxes = [...find("#triggers").querySelectorAll("input")];
  const message = await ask("critical_juncture", { chosen: boxes.flatMap(({ checked }, at) => (checked ? [at] : [])) });
  for (const box of boxes) box.checked = false;
  return message;
});
