// A routine's lanes and places on the chart, with fields for its waits and shares.
import { find, make, offer, on } from "./dom.js";
import { live } from "./exercise.js";
import { onStudyChange } from "./history.js";
import { ask } from "./link.js";
import { viewer as exerciseViewer } from "./map.js";
import { reviewed, viewer as reviewViewer } from "./review.js";

class RoutinePanel {
  file = null;
  #turn = 0;
  #shape;

  constructor(element, viewer, reviewing) {
    Object.assign(this, { element, viewer, reviewing });
  }

  /** Draw a controller's routines, or with no file clear them. One that moves with a role is drawn on `target`. */
  async show(file = this.file, target = this.target) {
    const turn = ++this.#turn;
    Object.assign(this, { file, target });
    const routines = file ? await ask("routines", { file, reviewing: this.reviewing }) : [];
    if (turn !== this.#turn) return;
    this.viewer.routines = routines.filter(({ role }) => !role || target).map((each) => Object.assign(each, { target: each.role && target }));
    this.viewer.chart.redrawGround();
    this.#fill(routines.flatMap((routine) => this.#fields(routine, routines.length > 1)), `${file} ${routines.map(({ step }) => step)}`);
    this.element.hidden = !routines.length;
    return routines;
  }

  /** Fields that are there already only get their new values, so that one which is being typed in is left alone. */
  #fill(fresh, source) {
    const list = this.element.querySelector("div");
    const shape = JSON.stringify([source, fresh.map((each) => each.querySelector("input")?.ariaLabel ?? each.textContent)]);
    if (shape !== this.#shape) list.replaceChildren(...fresh);
    else {
      for (const [at, old] of [...list.children].entries()) {
        const input = old.querySelector("input:not(.typing)");
        if (!input) continue;
        input.value = fresh[at].querySelector("input").value;
        old.firstChild.replaceWith(fresh[at].firstChild);
      }
    }
    this.#shape = shape;
  }

  #fields(routine, isOneOfSeveral) {
    const { step, places, forks } = routine;
    const waits = places.map((place) => {
      const save = (minutes) => ask("set_wait", { file: this.file, step, place: place.key, wait_s: 60 * minutes });
      const words = [`At ${place.name}`, make("small", {}, place.remark)];
      return place.wait_s === null ? make("p", {}, ...words) : this.#field({ step, place: place.key }, words, `Usual wait at ${place.name}`, place.wait_s / 60, "min", save);
    });
    const shares = forks.flatMap(({ words, shares, ways }, fork) => [
      make("h4", {}, words),
      ...ways.map((each, way) => {
        const save = (percent) => ask("set_share", { file: this.file, step, fork, way, share: percent / 100 });
        return this.#field({ step, ...each }, [each.words], `${words}, ${each.words}`, 100 * shares[way], "%", save);
      }),
    ]);
    const heading = (words, fields) => (fields.length ? [make("h3", {}, isOneOfSeveral ? `Step ${step + 1}: ${words.toLowerCase()}` : words), ...fields] : []);
    const all = [...heading("Usual waits", waits), ...heading("Shares", shares)];
    return all.length ? all : [make("p", {}, "This routine has no stop and no fork.")];
  }

  /** A number to edit. Pointing at it, or typing in it, lights its lane or place on the chart. */
  #field(lit, words, ariaLabel, value, unit, save) {
    const input = make("input", { type: "number", step: "any", min: 0, max: unit === "%" ? 100 : 10000, required: true, ariaLabel, value: Number(value.toFixed(2)) });
    const label = make("label", {}, make("span", {}, ...words), input, make("span", {}, unit));
    const light = (isOn) => () => {
      this.viewer.lit = isOn ? lit : {};
      this.viewer.chart.redrawGround();
    };
    label.onpointerenter = input.onfocus = light(true);
    label.onpointerleave = input.onblur = light(false);
    input.oninput = () => input.classList.add("typing");
    on(input, "change", async () => {
      input.classList.remove("typing");
      try {
        if (!input.validity.valid) throw new Error(`${ariaLabel}: type a number from 0 to ${input.max}. Nothing was changed.`);
        return await save(Number(input.value));
      } finally {
        await this.show();
      }
    });
    return label;
  }
}

const driving = new RoutinePanel(find("#routine"), exerciseViewer, false);
const overlaid = new RoutinePanel(find("#review-routine"), reviewViewer, true);
const chooser = find("#review-controller");
let [drawn, overlaidOn] = [];

live.watchers.push(({ panel, revision }) => {
  const key = JSON.stringify([revision, panel?.version, panel?.routine_file, panel?.target]);
  return drawn !== key && (drawn = key) && driving.show(panel?.routine_file ?? null, panel?.target ?? null);
});
reviewed.watchers.push(() => {
  offer(chooser, live.files?.controllers ?? [], "None");
  const key = JSON.stringify([reviewed.file, reviewed.recording]);
  if (overlaidOn !== key) overlaid.show((chooser.value = ""));
  overlaidOn = key;
});
// A file that has been deleted or spoilt is no longer drawn.
onStudyChange(() => Promise.all([driving, overlaid].map((panel) => panel.show().catch(() => panel.show(null)))));
on(chooser, "change", async () => {
  const routines = await overlaid.show(chooser.value, reviewViewer.other?.id ?? null);
  if (chooser.value && routines?.length === 0) return `${chooser.value} has no lanes to draw.`;
  if (routines?.some(({ role, target }) => role && !target)) return "These lanes move with another entity. Choose it under Range to, and then the controller again.";
});
