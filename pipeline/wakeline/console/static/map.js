// The viewer of the running exercise. Its tracks grow frame by frame.
import { Viewer } from "viewer";
import { button } from "viewer/format";
import { find, say } from "./dom.js";
import { eventBars, labelled } from "./roster.js";

const FIRST_SPAN_S = 120; // of the timeline, which doubles whenever the run reaches its end
const EMPTY_SEA = [[-3000, -3000], [3000, 3000]];
const SPACING_S = { air: 0.5, sea: 5 }; // between the points that a track keeps
const MOST_POINTS = 120000; // of all tracks together, apart from the featured ones
const MOST_FEATURED_POINTS = 5000;
const GRAPHS_MS = 1000;

export const viewer = new Viewer(find("#map"), { fills: true });
let picked = null;
let graphedMs = 0;

/** Put an exercise on the chart at its start. `now` gives its time between frames, and `running` whether that moves. */
export function showSetting({ entities, land }, now, running) {
  const blank = labelled(entities).map((entity) => ({ ...entity, time_s: [], path: [] }));
  viewer.show({ entities: blank, land, span_s: [0, FIRST_SPAN_S], live: now, running, selectable: true });
}

export function fit() {
  const places = viewer.entities.map(({ track }) => track.path.at(-1)).filter(Boolean);
  const [east, north] = places[0] ?? [0, 0];
  const isSpread = places.some((point) => Math.hypot(point[0] - east, point[1] - north) > 100);
  const coast = places.length ? [] : viewer.scene.land.flat(2);
  viewer.chart.fit(isSpread ? places : coast.length ? coast : EMPTY_SEA.map((corner) => [east + corner[0], north + corner[1]]));
}

/** Add a frame to the tracks. Its `motion` is as Plane.packed writes it. */
export function showFrame({ time_s, motion }) {
  const text = atob(motion);
  const values = new Float32Array(new Uint8Array(text.length).map((_, at) => text.charCodeAt(at)).buffer);
  viewer.entities.forEach((entity, row) => {
    const [east, north, up, speed_mps, bow_deg, level_mps] = values.subarray(6 * row, 6 * row + 6);
    const velocity = [Math.sin, Math.cos].map((part) => level_mps * part((bow_deg * Math.PI) / 180));
    const report = { point: Number.isFinite(east) ? [east, north, up] : null, speed_mps, bow_deg, velocity };
    const most = viewer.featured.includes(entity) ? MOST_FEATURED_POINTS : Math.ceil(MOST_POINTS / viewer.entities.length);
    entity.track.extend(time_s, report, SPACING_S[entity.kind] ?? SPACING_S.sea, most);
  });
  if (time_s > viewer.span_s[1]) viewer.setWindow(...(viewer.span_s = [0, FIRST_SPAN_S * 2 ** Math.ceil(Math.log2(time_s / FIRST_SPAN_S))]));
  if (!viewer.graphs.element.hidden && performance.now() > graphedMs + GRAPHS_MS) {
    graphedMs = performance.now();
    viewer.graphs.build();
  }
  viewer.redraw();
}

export const showEvents = (events) => viewer.timeline.show(eventBars(events, viewer));

/** Ask for a click on the chart. Escape gives null. */
export function pick(prompt) {
  picked?.(null);
  say(`${prompt} Escape cancels.`, { lasting: true });
  find("#map").classList.add("picking");
  return new Promise((resolve) => {
    viewer.chart.onPoint = picked = (point) => {
      viewer.chart.onPoint = picked = null;
      find("#map").classList.remove("picking");
      say("");
      resolve(point && { east_m: point[0], north_m: point[1] });
    };
  });
}

// The graphs start folded, which leaves the whole chart for placing entities.
const toggle = button("Graphs", "Graphs", () => {
  toggle.ariaPressed = viewer.graphs.element.hidden;
  viewer.graphs.element.hidden = !viewer.graphs.element.hidden;
  viewer.rebuild();
});
viewer.graphs.element.hidden = true;
viewer.chart.tools.prepend(toggle);
viewer.chart.fitButton.onclick = fit;
addEventListener("keydown", ({ key }) => key === "Escape" && picked?.(null));
