// Height, speed and range against time, and the time axis that they share with the timeline. uPlot draws them.
import { DAY_S, FOOT_M, KNOT_MPS, clock, elapsed, heightWords, lengthUnit, lengthWords, make, speedWords, write } from "viewer/format";
import { apart } from "viewer/track";

const SAMPLES = 800;
const TICKS_S = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10800, 21600, 43200, ...[1, 2, 7, 14, 30, 90, 365, 3650].map((days) => days * DAY_S)];
const AXIS = { font: "11px system-ui, sans-serif", stroke: "#5a6876", grid: { stroke: "#e6ebf0", width: 1 }, ticks: { show: false }, gap: 2 };
const DATES = new Intl.DateTimeFormat("en-GB", { day: "numeric", month: "short", timeZone: "UTC" });

function tickWords(time_s, step_s, dated) {
  if (!dated) return elapsed(time_s);
  return step_s >= 3600 && time_s % DAY_S === 0 ? DATES.format(1000 * time_s) : clock(time_s).slice(0, step_s < 300 ? 8 : 5);
}

export const timeAxis = (viewer) => ({
  ...AXIS,
  size: 21,
  gap: 5,
  space: 62,
  incrs: TICKS_S,
  values: (plot, ticks, axis, space, step_s) => ticks.map((time_s) => tickWords(time_s, step_s, viewer.scene.dated)),
});

export function plotIn(element, { scales, ...options }, data) {
  const size = { width: element.clientWidth, height: element.clientHeight };
  return new uPlot({ ...size, legend: { show: false }, cursor: { show: false }, scales: { x: { time: false }, ...scales }, ...options }, data, element);
}

/** Each graph as {title, words, unitFor, lines}, where a line has an entity and its value at a time. */
function graphsOf({ selected, other, featured }) {
  const own = (read) => featured.map((entity) => ({ entity, at: (time_s) => read(entity.track.at(time_s)) }));
  const twins = featured.filter((entity) => entity !== selected && entity !== other);
  const [to, from] = other ? [other, [selected, ...twins]] : [selected, twins];
  const range = (entity) => (time_s) => {
    const pair = [entity, to].map(({ track }) => track.at(time_s)?.point);
    return pair.every(Boolean) ? apart(...pair) : undefined;
  };
  return [
    selected?.kind === "air" && { title: "Height", words: heightWords, unitFor: () => ({ name: "ft", size: FOOT_M }), lines: own((state) => state?.point[2]), floats: true },
    selected && { title: "Speed", words: speedWords, unitFor: () => ({ name: "kn", size: KNOT_MPS }), lines: own((state) => state?.speed_mps) },
    from.length && { title: other ? "Range" : "Apart", words: lengthWords, unitFor: lengthUnit, lines: from.map((entity) => ({ entity, at: range(entity) })) },
  ].filter(Boolean);
}

export class Graphs {
  element = make("div", { className: "graphs" });
  #shown = [];

  constructor(viewer) {
    this.viewer = viewer;
  }

  build() {
    for (const { plot } of this.#shown) plot.destroy();
    const graphs = (this.element.hidden ? [] : graphsOf(this.viewer)).map((graph) => ({
      ...graph,
      area: make("div", { className: "plot" }),
      head: make("div", { className: "playhead" }),
      readings: graph.lines.map(({ entity }) => make("span", { title: entity.label, style: `color: ${this.viewer.colourOf(entity)}` })),
    }));
    this.element.replaceChildren(...graphs.map(({ title, readings, area }) => make("section", { ariaLabel: title }, make("p", {}, make("b", {}, title), ...readings), area)));
    this.#shown = graphs.map((graph) => ({ ...graph, ...this.#plot(graph) }));
  }

  #plot({ unitFor, lines, floats, area, head }) {
    const { viewer } = this;
    const [from_s, to_s] = viewer.window_s;
    const times = Array.from({ length: SAMPLES + 1 }, (_, at) => from_s + ((to_s - from_s) * at) / SAMPLES);
    const values = lines.toReversed().map(({ at }) => times.map((time_s) => (time_s > viewer.time_s && viewer.scene.live ? null : (at(time_s) ?? null))));
    const known = values.flat().filter((value) => value !== null).sort((one, other) => one - other);
    const { name, size } = unitFor(known[known.length >> 1] ?? 0);
    // Speed and range start at zero, and height spans 500 ft at least, so that a receiver's noise looks as small as it is.
    const range = (plot, low, high) => (floats ? uPlot.rangeNum(Math.min(low, (low + high) / 2 - 250), Math.max(high, (low + high) / 2 + 250), 0.08, true) : [0, 1.1 * high || 1]);
    const series = lines.toReversed().map(({ entity }) => ({ stroke: viewer.colourOf(entity), width: entity === viewer.selected ? 1.8 : 1.2, points: { show: false } }));
    const axes = [{ ...timeAxis(viewer), show: area.clientHeight > 75 }, { ...AXIS, size: 62, space: area.clientHeight > 75 ? 24 : 13, values: (plot, ticks) => ticks.map((tick) => `${tick.toLocaleString("en")} ${name}`) }];
    const data = [times, ...values.map((line) => line.map((value) => value && value / size))];
    const plot = plotIn(area, { padding: axes[0].show ? [6, 26, 0, 0] : [6, 10, 6, 0], scales: { y: { range } }, axes, series: [{}, ...series] }, data);
    plot.over.append(head);
    plot.over.onclick = ({ offsetX }) => viewer.seek(plot.posToVal(offsetX, "x"));
    return { plot };
  }

  draw() {
    for (const { lines, readings, words, head } of this.#shown) {
      lines.map(({ at }) => at(this.viewer.time_s)).forEach((value, place) => write(readings[place], value === undefined ? "–" : words(value)));
      this.viewer.timeline.placePlayhead(head);
    }
  }
}
