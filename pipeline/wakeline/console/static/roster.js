// Entities by name: their labels, the list in which to find one, and their events.
import { make } from "./dom.js";

const GROUPS = ["Aircraft", "Vessels", "Vessels at rest", "On the ground", "Weapons, debris and others"];
const byName = new Intl.Collator("en", { numeric: true }).compare;

/** Give each entity its label. One called `boat (demonstration)` is a twin of `boat`, and is drawn and graphed with it. */
export function labelled(entities) {
  const [ids, namesakes] = [new Set(entities.map(({ id }) => id)), Map.groupBy(entities, ({ name }) => name)];
  return entities.map((entity) => {
    const { id, name, type } = entity;
    const original = id.match(/^(.*) \([^()]*\)$/)?.[1];
    const twin = ids.has(original) ? original : undefined;
    const label = !name || name === id || twin ? id : namesakes.get(name).length > 1 ? `${name} (${id})` : name;
    return { ...entity, label, twin, type: twin || type === label ? null : type };
  });
}

const groupOf = ({ kind, moves }) => ({ air: 0, sea: moves === false ? 2 : 1, ground: 3 })[kind] ?? 4;
const wordsOf = ({ id, label, type, side }) => [label.includes(id) ? label : `${label} (${id})`, type, side !== label && side].filter(Boolean).join(" · ");

/** Fill a select with entities, vehicles first, and keep its choice. Only those with every word of `search` are listed. */
export function listEntities(select, entities, { search = "", blank, chosen = select.value } = {}) {
  const terms = search.toLowerCase().split(/\s+/);
  const found = entities.filter((entity) => terms.every((term) => wordsOf(entity).toLowerCase().includes(term)));
  found.sort((one, other) => groupOf(one) - groupOf(other) || Boolean(other.name) - Boolean(one.name) || byName(one.label, other.label));
  const groups = [...Map.groupBy(found, groupOf)].map(([group, members]) =>
    make("optgroup", { label: `${GROUPS[group]} (${members.length})` }, ...members.map((entity) => new Option(wordsOf(entity), entity.id))),
  );
  const none = found.length || !search ? [] : [make("option", { disabled: true }, "Nothing has that name, type or id")];
  select.replaceChildren(...(blank ? [new Option(blank, "")] : []), ...groups, ...none);
  select.value = chosen;
  return found;
}

/** Let a search box narrow a list of a viewer's entities. Enter chooses the first that is left. */
export function searchable(input, select, viewer, choose, blank) {
  const list = () => listEntities(select, viewer.entities, { search: input.value, blank, chosen: viewer.selected?.id ?? "" });
  input.addEventListener("input", list);
  input.addEventListener("keydown", ({ key }) => {
    const [first] = key === "Enter" && input.value ? list() : [];
    if (!first) return;
    input.value = "";
    list();
    choose(first.id);
  });
}

/** Turn a run's events into instants for the timeline. A grave one is marked on the chart where its victim is. */
export function eventBars(events, viewer) {
  const nameOf = (id) => viewer.entity(id)?.label ?? id;
  return events.map(({ time_s, entity, words, other, detail, grave, minor }) => {
    const parts = { entity: nameOf(entity), other: nameOf(other), detail };
    const label = words.replace(/{(\w+)}/g, (_, part) => parts[part]);
    const title = label.includes(detail) ? "" : detail;
    return { row: "Events", className: "event", label, title, start_s: time_s, end_s: time_s, victim: other || entity, grave, minor };
  });
}
