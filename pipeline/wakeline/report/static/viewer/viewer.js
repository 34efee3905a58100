// The viewer of every page: a chart, graphs beside it, and a timeline below. docs/viewer.md describes the scene that it shows.
import { Chart } from "viewer/chart";
import { button, clamp, clock, day, elapsed, make, write } from "viewer/format";
import { Graphs } from "viewer/plots";
import { isVehicle } from "viewer/symbols";
import { Timeline } from "viewer/timeline";
import { Track, apart } from "viewer/track";

export const COLOURS = { selected: "#d9640a", other: "#0b7f79", twin: "#7a3fb0", plain: "#41546a", debris: "#7b8794" };
const SIDES = { blue: "#1f6fb2", allies: "#1f6fb2", red: "#b3261e", enemies: "#b3261e" };
const RATES = [0.25, 0.5, 1, 2, 5, 10, 20, 50, 100, 200, 500, 1000, 5000];
const USUAL_RATE = { air: 2, sea: 50 };
const STEP_S = { air: 1, sea: 10 };
const SHORTEST_WINDOW_S = 5;
const LOOP_PAUSE_MS = 1000;
const LONGEST_FRAME_MS = 250; // so that a page which was hidden or busy does not leap ahead

export class Viewer {
  scene = {};
  entities = [];
  routines = [];
  /** The `step` of a routine, with its `lane` or `place` that is to stand out. */
  lit = {};
  /** The selected entity, the one to which its range is measured, and both with the selected one's twins. */
  selected;
  other;
  featured = [];
  span_s = [0, 1];
  window_s = [0, 1];
  time_s = 0;
  playing = false;
  /** The stretch that is played again and again, if any. */
  loop_s = null;
  onPick() {}
  onWindow() {}
  onDraw() {}
  #byId = new Map();
  #isBuilt = false;
  #isAsked = false;
  #playedMs = 0;

  /** A viewer that `fills` the window takes the wheel and every swipe. One with `loop` starts again at its end. */
  constructor(element, { fills = false, loop = false } = {}) {
    Object.assign(this, { element, loops: loop, chart: new Chart(this, !fills), graphs: new Graphs(this), timeline: new Timeline(this, !fills) });
    this.playButton = make("button", { type: "button", className: "play", onclick: () => (this.playing ? this.pause() : this.play()) }, "Play");
    this.rate = make("select", { ariaLabel: "Playing speed" }, ...RATES.map((rate) => new Option(`×${rate}`, rate)));
    this.clock = make("output", { ariaLive: "off" });
    const zoomer = (sign, name, factor) => button(sign, name, () => this.zoomTime(factor, this.time_s));
    const zooms = make("span", { className: "zooms" }, zoomer("+", "Zoom the timeline in", 0.5), zoomer("−", "Zoom the timeline out", 2), zoomer("All", "Show the whole time", 1e9));
    const steps = [button("|◂", "To the start", () => this.seek((this.loop_s ?? this.span_s)[0])), button("◂", "One step back", () => this.step(-1)), button("▸", "One step on", () => this.step(1))];
    this.transport = make("div", { className: "transport" }, this.playButton, ...steps, this.rate, this.clock, zooms);
    element.classList.add("viewer");
    element.replaceChildren(make("div", { className: "panes" }, this.chart.element, this.graphs.element), this.transport, this.timeline.element);
    new ResizeObserver(() => this.rebuild()).observe(this.chart.element);
  }

  /** Show a scene from its start, framing all of it. */
  show(scene) {
    this.scene = scene;
    this.setEntities(scene.entities);
    const spans = this.entities.map(({ track }) => track.span_s).filter(([first_s]) => first_s !== undefined);
    const [start_s, end_s] = scene.span_s ?? [Math.min(...spans.map(([first_s]) => first_s)), Math.max(...spans.map(([, last_s]) => last_s))];
    this.window_s = this.span_s = [start_s, Math.max(end_s, start_s + 1)];
    [this.time_s, this.loop_s] = [start_s, this.loops ? this.span_s : null];
    this.select(scene.selected, scene.other);
    this.timeline.show(scene.bars ?? []);
    this.timeline.mark(null);
    this.setRate(scene.play_s ? (end_s - start_s) / scene.play_s : (USUAL_RATE[this.selected?.kind] ?? 10));
    this.transport.hidden = this.timeline.slider.hidden = Boolean(scene.live);
    if (!scene.live) this.chart.fitAll();
  }

  /** Replace the entities, and keep the time, the view and the selection. */
  setEntities(entities) {
    this.entities = entities.map(({ kind, label, ...entity }) => ({
      ...entity,
      kind: kind ?? (entity.path.some((point) => point?.[2] > 50) ? "air" : "sea"),
      label: label ?? (entity.name || entity.id),
      named: kind !== "other" || Boolean(entity.name),
      track: entity.track ?? new Track(entity),
    }));
    this.#byId = new Map(this.entities.map((entity) => [entity.id, entity]));
    this.select(this.selected?.id, this.other?.id);
  }

  entity(id) {
    return this.#byId.get(id);
  }

  select(id, otherId) {
    this.selected = this.entity(id);
    this.other = this.selected && otherId !== id ? this.entity(otherId) : undefined;
    const twins = this.entities.filter(({ twin }) => twin !== undefined && twin === id && this.selected);
    this.featured = [...new Set([this.selected, ...twins, this.other])].filter(Boolean);
    this.chart.followButton.disabled = !this.selected;
    this.chart.redrawGround();
    this.rebuild();
  }

  /** The id of the vehicle that keeps nearest to an entity while both move. An opponent counts as ten times nearer. */
  companionOf(id) {
    const { track, side } = this.entity(id);
    const [from_s, to_s] = track.span_s.map((time_s) => clamp(time_s, ...this.window_s));
    const times = Array.from({ length: 60 }, (_, at) => from_s + ((to_s - from_s) * (at + 0.5)) / 60);
    const own = times.map((time_s) => track.at(time_s));
    const nearness = (other) => {
      const states = times.map((time_s) => other.track.at(time_s));
      const each = states.map((state, at) => (state && own[at] ? (0.01 + Math.min(state.speed_mps, own[at].speed_mps, 1)) / (100 + apart(state.point, own[at].point)) : 0));
      return each.reduce((sum, value) => sum + value) * (side && other.side && side !== other.side ? 10 : 1);
    };
    const ranked = this.entities.filter((other) => isVehicle(other) && other.id !== id && other.twin !== id).map((other) => [nearness(other), other.id]);
    return ranked.filter(([value]) => value > 0).sort(([one], [other]) => other - one)[0]?.[1];
  }

  /** An entity has its side's colour. The featured ones must differ from each other, so a second of one side does not. */
  colourOf(entity) {
    const ofSide = ({ side }) => (Object.hasOwn(SIDES, side?.toLowerCase()) ? SIDES[side.toLowerCase()] : undefined);
    if (entity.colour) return entity.colour;
    if (entity === this.selected) return ofSide(entity) ?? COLOURS.selected;
    if (entity.twin !== undefined) return COLOURS.twin;
    if (entity === this.other) return (ofSide(entity) !== this.colourOf(this.selected) && ofSide(entity)) || COLOURS.other;
    return ofSide(entity) ?? (isVehicle(entity) ? COLOURS.plain : COLOURS.debris);
  }

  timeWords(time_s) {
    return this.scene.dated ? clock(time_s) : elapsed(time_s);
  }

  setRate(rate) {
    const off = (each) => Math.abs(Math.log(each / rate));
    this.rate.value = RATES.toSorted((one, other) => off(one) - off(other))[0];
  }

  play() {
    const [start_s, end_s] = this.loop_s ?? this.span_s;
    if (this.time_s >= end_s) this.seek(start_s);
    [this.playing, this.#playedMs] = [true, performance.now()];
    this.redraw();
  }

  pause() {
    this.playing = false;
    this.redraw();
  }

  step(count) {
    this.pause();
    this.seek(this.time_s + count * (STEP_S[this.selected?.kind] ?? 1));
  }

  /** Space plays and pauses, and the arrow keys step. */
  press(event) {
    const steps = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (!steps && event.key !== " ") return;
    steps ? this.step(steps) : this.playButton.click();
    event.preventDefault();
    event.stopPropagation();
  }

  /** Move the playhead. The timeline turns the page when it leaves. */
  seek(time_s) {
    if (this.scene.live) return;
    this.time_s = clamp(time_s, ...this.span_s);
    const [from_s, to_s] = this.window_s;
    const start_s = this.time_s - (this.time_s > to_s ? 0.1 : 0.9) * (to_s - from_s);
    if (this.time_s < from_s || this.time_s > to_s) this.setWindow(start_s, start_s + to_s - from_s);
    this.redraw();
  }

  /** Set the time that the timeline, the graphs and the faint tracks cover. */
  setWindow(from_s, to_s) {
    const length_s = Math.min(Math.max(to_s - from_s, SHORTEST_WINDOW_S), this.span_s[1] - this.span_s[0]);
    const start_s = clamp(from_s, this.span_s[0], this.span_s[1] - length_s);
    this.window_s = [start_s, start_s + length_s];
    this.chart.redrawGround(false);
    this.rebuild();
    this.onWindow();
  }

  zoomTime(factor, about_s) {
    const [from_s, to_s] = this.window_s;
    const allowed = Math.max(factor, SHORTEST_WINDOW_S / (to_s - from_s));
    this.setWindow(...this.window_s.map((time_s) => about_s + allowed * (time_s - about_s)));
  }

  /** Zoom the timeline and the chart to a stretch, and go to its start. */
  focusOn(start_s, end_s) {
    const margin_s = 0.04 * (end_s - start_s);
    this.setWindow(start_s - margin_s, end_s + margin_s);
    this.seek(start_s);
    this.chart.frame([start_s, end_s]);
  }

  /** Lay out the graphs and the bars again, at the next frame. */
  rebuild() {
    this.#isBuilt = false;
    this.redraw();
  }

  redraw() {
    if (this.#isAsked) return;
    this.#isAsked = true;
    requestAnimationFrame(() => {
      if (this.playing) this.#advance();
      this.#isAsked = false;
      this.draw();
    });
  }

  #advance() {
    const [nowMs, [start_s, end_s]] = [performance.now(), this.loop_s ?? this.span_s];
    if (nowMs < this.#playedMs) return;
    const time_s = this.time_s >= end_s ? start_s : this.time_s + (Math.min(nowMs - this.#playedMs, LONGEST_FRAME_MS) / 1000) * this.rate.value;
    this.seek(Math.min(time_s, end_s));
    this.#playedMs = nowMs + (time_s >= end_s ? LOOP_PAUSE_MS : 0);
    this.playing = time_s < end_s || Boolean(this.loop_s);
  }

  /** Draw now. A viewer that is out of sight waits until it has a size. */
  draw() {
    if (!this.chart.element.clientWidth) return;
    if (this.scene.live) this.time_s = this.scene.live();
    if (!this.#isBuilt) for (const part of [this.timeline, this.graphs]) part.build();
    this.#isBuilt = true;
    for (const part of [this.chart, this.graphs, this.timeline]) part.draw();
    const [start_s, end_s] = this.span_s;
    const seconds = Math.round(this.time_s - start_s).toLocaleString("en");
    write(this.clock, this.scene.dated ? `${day(this.time_s)} ${clock(this.time_s)} UTC · ${seconds} s` : `${elapsed(this.time_s)} of ${elapsed(end_s)}`);
    write(this.playButton, this.playing ? "Pause" : "Play");
    this.onDraw();
    if (this.playing || this.scene.running?.()) this.redraw();
  }
}
