// The chart, north up. Land and whole tracks are on a lower canvas that is drawn seldom and slid into place in between.
// What moves is on an upper one.
import { button, clamp, heightWords, make, speedWords } from "viewer/format";
import { listen } from "viewer/gestures";
import { drawLabels, drawRoutine, drawScale, isVehicle, outline, polyline } from "viewer/symbols";
import { apart } from "viewer/track";

const TRAIL_S = { air: 30, sea: 300, ground: 60, other: 10 };
const VECTOR_S = { air: 5, sea: 60 }; // the line ahead of a vehicle
const UNDER_WAY_MPS = 0.5;
const CROWD = 250; // with more in view, symbols shrink and only the chosen ones have trails and names
const MOST_LABELS = 24;
const MARGIN = 0.25; // of the view, drawn on each side of the lower canvas
const GROUND_MS = 250;
const TOOLS_PX = 30; // the buttons cover the top of the chart
const NARROW_PX = 450; // on a narrower chart a label is a name alone, and the graphs have the readings
const PICK_PX = 25;
const LEAST_EXTENT_M = 300;

/** A canvas, and which part of the plane it shows. */
class View {
  canvas = make("canvas");
  pen = this.canvas.getContext("2d");
  centre = [0, 0];
  metresPerPixel = 10;

  clear(width, height) {
    const sizes = [width, height].map((pixels) => Math.round(pixels * devicePixelRatio));
    if (sizes[0] !== this.canvas.width || sizes[1] !== this.canvas.height) [this.canvas.width, this.canvas.height] = sizes;
    Object.assign(this, { width, height });
    this.pen.reset(); // Chromium prints what clearRect clears as opaque white
    Object.assign(this.pen, { lineJoin: "round" }).scale(devicePixelRatio, devicePixelRatio);
  }

  toScreen = (point) => [this.width / 2 + (point[0] - this.centre[0]) / this.metresPerPixel, this.height / 2 - (point[1] - this.centre[1]) / this.metresPerPixel];
  toPoint = (x, y) => [this.centre[0] + (x - this.width / 2) * this.metresPerPixel, this.centre[1] - (y - this.height / 2) * this.metresPerPixel];

  stroke(colour, lineWidth, globalAlpha, trace) {
    Object.assign(this.pen, { strokeStyle: colour, lineWidth, globalAlpha }).beginPath();
    trace(this.pen);
    this.pen.stroke();
    this.pen.globalAlpha = 1;
  }
}

export function boundsOf(points) {
  const [low, high] = [[Infinity, Infinity], [-Infinity, -Infinity]];
  for (const point of points) for (const axis of [0, 1]) [low[axis], high[axis]] = [Math.min(low[axis], point[axis]), Math.max(high[axis], point[axis])];
  return { centre: low.map((value, axis) => (value + high[axis]) / 2), extent_m: low.map((value, axis) => high[axis] - value) };
}

export class Chart {
  view = new View();
  following = false;
  /** What is in view, each as {entity, state, x, y}. */
  seen = [];
  /** If set, it is given the next click in place of a selection. */
  onPoint = null;
  #ground = new View();
  #groundMs = 0;
  #groundIsStale = true;
  #fitted = null; // kept until the user moves the chart, since its size on screen may be unknown or change
  #framing = false; // while it follows, the scale suits the pair until the user zooms

  constructor(viewer, scrolls) {
    this.viewer = viewer;
    this.followButton = button("Follow", "Follow", () => this.follow(!this.following));
    this.fitButton = button("Fit all", "Fit all", () => this.fitAll());
    const zoomer = (sign, name, factor) => button(sign, name, () => this.zoom(factor, this.view.width / 2, this.view.height / 2));
    this.tools = make("div", { className: "tools" }, this.followButton, this.fitButton, zoomer("+", "Zoom in", 0.5), zoomer("−", "Zoom out", 2));
    this.#ground.canvas.className = "ground";
    this.element = make("div", { className: "chart" }, this.#ground.canvas, this.view.canvas, this.tools);
    Object.assign(this.view.canvas, { className: "traffic", role: "img", ariaLabel: "Chart of the tracks" });
    listen(this.view.canvas, { drag: (dx, dy) => this.pan(dx, dy), zoom: (...how) => this.zoom(...how), tap: (...where) => this.#tap(...where) }, scrolls);
  }

  redrawGround(atOnce = true) {
    this.#groundIsStale = true;
    if (atOnce) this.#groundMs = -Infinity;
    this.viewer.redraw();
  }

  fit(points) {
    this.follow(false);
    this.#fitted = points.length ? boundsOf(points) : this.#fitted;
    this.redrawGround();
  }

  fitAll() {
    const { entities, window_s, scene, routines } = this.viewer;
    const vehicles = entities.filter(isVehicle);
    const points = (vehicles.length ? vehicles : entities).flatMap(({ track }) => track.points(...window_s));
    const lanes = routines.filter(({ target }) => !target).flatMap(({ lanes }) => lanes.flatMap(({ path }) => path));
    this.fit(points.length + lanes.length ? points.concat(lanes) : (scene.land ?? []).flat(2));
  }

  follow(wanted) {
    this.followButton.ariaPressed = this.following = this.#framing = wanted;
    this.#fitted = null;
    this.viewer.redraw();
  }

  /** Follow the selected entity if its track would be too small to read, and otherwise show it whole with its fellows. */
  frame([from_s, to_s]) {
    const { selected, featured } = this.viewer;
    const own = selected?.track.points(from_s, to_s) ?? [];
    if (!own.length) return this.fitAll();
    const { centre, extent_m } = boundsOf(own);
    const reach_m = Math.max(...extent_m, LEAST_EXTENT_M);
    if (selected.kind === "air" && reach_m > 4 * this.#trailLength_m(selected)) return this.follow(true);
    const isNear = (point) => Math.hypot(point[0] - centre[0], point[1] - centre[1]) < 1.5 * reach_m;
    this.fit(featured.flatMap(({ track }) => track.points(from_s, to_s)).filter(isNear));
  }

  pan(dx, dy) {
    this.follow(false);
    this.view.centre = this.view.toPoint(this.view.width / 2 - dx, this.view.height / 2 - dy);
  }

  zoom(factor, x, y) {
    const { view } = this;
    const held = view.toPoint(x, y);
    view.metresPerPixel = clamp(view.metresPerPixel * factor, 0.05, 50000);
    const slid = view.toPoint(x, y);
    view.centre = view.centre.map((value, axis) => value + held[axis] - slid[axis]);
    [this.#fitted, this.#framing] = [null, false];
    this.viewer.redraw();
  }

  #tap(x, y, { shiftKey }) {
    if (this.onPoint) return this.onPoint(this.view.toPoint(x, y));
    // A vehicle wins over the shells and debris around it.
    const pixels = (each) => Math.hypot(each.x - x, each.y - y) + (isVehicle(each.entity) ? 0 : PICK_PX / 2);
    const [nearest] = this.seen.filter((each) => pixels(each) < PICK_PX).sort((one, other) => pixels(one) - pixels(other));
    if (nearest) this.viewer.onPick(nearest.entity.id, shiftKey);
  }

  /** How far an entity goes, at its usual speed, in the time of its trail. */
  #trailLength_m({ kind, track }) {
    const [from_s, to_s] = track.span_s;
    const speeds = Array.from({ length: 21 }, (_, at) => track.at(from_s + ((to_s - from_s) * at) / 20)?.speed_mps ?? 0);
    return Math.max(speeds.sort((one, other) => one - other)[15] * TRAIL_S[kind], LEAST_EXTENT_M);
  }

  #place(width, height) {
    const { view, viewer } = this;
    if (this.#fitted) {
      const [east_m, north_m] = this.#fitted.extent_m.map((extent) => Math.max(extent, LEAST_EXTENT_M));
      view.metresPerPixel = 1.25 * Math.max(east_m / width, north_m / (height - TOOLS_PX));
      view.centre = [this.#fitted.centre[0], this.#fitted.centre[1] + (TOOLS_PX / 2) * view.metresPerPixel];
    }
    if (!this.following || !viewer.selected) return;
    const { track, kind } = viewer.selected;
    const time_s = viewer.scene.live ? viewer.time_s : clamp(viewer.time_s, ...track.span_s);
    view.centre = track.at(time_s)?.point ?? track.points(time_s, time_s)[0] ?? view.centre;
    if (!this.#framing) return;
    // The range is averaged over some time, so that the scale does not pump as two aircraft pass and part.
    const trail_m = this.#trailLength_m(viewer.selected);
    const ranges_m = Array.from({ length: 9 }, (_, at) => {
      const when_s = clamp(time_s + (TRAIL_S[kind] * (at - 4)) / 8, ...track.span_s);
      const [own, other] = [track.at(when_s), viewer.other?.track.at(when_s)];
      return own && other ? Math.min(apart(own.point, other.point), trail_m) : trail_m / 2;
    });
    const radius_m = 0.25 * trail_m + ranges_m.reduce((sum, each) => sum + each) / ranges_m.length;
    view.metresPerPixel = (2 * radius_m) / Math.min(width, height);
  }

  draw() {
    const { view, viewer } = this;
    const { clientWidth: width, clientHeight: height } = this.element;
    this.#place(width, height);
    view.clear(width, height);
    this.#slideGround();
    this.seen = [];
    for (const entity of viewer.entities) {
      const state = entity.track.at(viewer.time_s);
      const [x, y] = state ? view.toScreen(state.point) : [];
      if (x > -40 && y > -40 && x < width + 40 && y < height + 40) this.seen.push({ entity, state, x, y });
    }
    const labels = viewer.routines.flatMap((routine) => this.#drawRoutine(routine));
    const [featured, rest] = [true, false].map((wanted) => this.seen.filter(({ entity }) => viewer.featured.includes(entity) === wanted));
    const crowded = rest.filter(({ entity, state }) => isVehicle(entity) && state.speed_mps > UNDER_WAY_MPS).length > CROWD;
    this.#drawEntities(rest, crowded ? 4 : 6, !crowded);
    for (const entity of viewer.featured.toReversed()) {
      // A live track grows, so it cannot wait on the lower canvas.
      if (viewer.scene.live) view.stroke(viewer.colourOf(entity), 1.3, 0.4, (pen) => entity.track.trace(pen, view, 0, viewer.time_s));
      this.#drawTrail([entity], 2.5);
    }
    for (const each of featured.toReversed()) this.#drawEntities([each], 9, false);
    this.#drawMarks();
    const rank = ({ entity, state }) => 2 * (state.speed_mps > UNDER_WAY_MPS) + 3 * isVehicle(entity);
    const named = crowded ? [] : rest.filter((each) => each.entity.named && (rank(each) > 3 || rest.length < 3 * MOST_LABELS)).sort((one, other) => rank(other) - rank(one));
    const all = [...featured.map((each) => this.#label(each, true)), ...labels.slice(0, MOST_LABELS / 2), ...labels.slice(MOST_LABELS / 2).filter(({ bold }) => bold), ...named.map((each) => this.#label(each, false))];
    drawLabels(view.pen, all.filter(({ lines }) => lines[0]), view, MOST_LABELS);
    drawScale(view.pen, view);
  }

  #label({ entity, state, x, y }, bold) {
    const readings = [entity.kind === "air" && heightWords(state.point[2]), speedWords(state.speed_mps)].filter(Boolean).join(" · ");
    const detail = bold ? [entity.type, readings].filter(Boolean).join(" · ") : entity.kind === "air" ? readings : entity.type;
    return { x, y, lines: [entity.label, detail].filter((line, at) => !at || (line && this.view.width > NARROW_PX)), colour: this.viewer.colourOf(entity), bold, owner: entity };
  }

  /** A trail fades in three parts. */
  #drawTrail(entities, width) {
    const { view, viewer } = this;
    [0.9, 0.5, 0.25].forEach((alpha, part) =>
      view.stroke(viewer.colourOf(entities[0]), width, alpha, (pen) => {
        for (const { track, kind } of entities) track.trace(pen, view, viewer.time_s - (TRAIL_S[kind] * (part + 1)) / 3, viewer.time_s - (TRAIL_S[kind] * part) / 3);
      }),
    );
  }

  #drawEntities(shown, size, withTrails) {
    const { view, viewer } = this;
    for (const [colour, alike] of Map.groupBy(shown, ({ entity }) => viewer.colourOf(entity))) {
      const moving = alike.filter(({ state }) => state.speed_mps > UNDER_WAY_MPS);
      const trailing = moving.map(({ entity }) => entity).filter((entity) => withTrails && (entity.named || isVehicle(entity)));
      if (trailing.length) this.#drawTrail(trailing, 1.2);
      Object.assign(view.pen, { strokeStyle: colour, fillStyle: colour, lineWidth: 1 });
      for (const { entity, state, x, y } of moving.filter(({ entity }) => isVehicle(entity))) {
        const pixels = VECTOR_S[entity.kind] / view.metresPerPixel;
        if (pixels * state.speed_mps < size) continue; // the symbol would hide it
        view.pen.beginPath();
        view.pen.moveTo(x, y);
        view.pen.lineTo(x + pixels * state.velocity[0], y - pixels * state.velocity[1]);
        view.pen.stroke();
      }
      view.pen.strokeStyle = "white";
      for (const each of alike) {
        view.pen.globalAlpha = each.state.speed_mps > UNDER_WAY_MPS || shown.length === 1 ? 1 : 0.55;
        view.pen.beginPath();
        outline(view.pen, each, size, view.metresPerPixel);
        if (shown.length < CROWD) view.pen.stroke();
        view.pen.fill();
      }
      view.pen.globalAlpha = 1;
    }
  }

  /** Ring the selected entity, and cross the places where something went wrong. */
  #drawMarks() {
    const { view, viewer } = this;
    const own = viewer.scene.selectable && this.seen.find(({ entity }) => entity === viewer.selected);
    if (own) view.stroke(viewer.colourOf(own.entity), 1.2, 0.8, (pen) => pen.arc(own.x, own.y, 15, 0, 2 * Math.PI));
    for (const { start_s, victim } of viewer.timeline.bars.filter(({ grave, start_s }) => grave && start_s <= viewer.time_s)) {
      const [point] = (viewer.entity(victim) ?? viewer.selected)?.track.points(start_s, start_s) ?? [];
      const [x, y] = point ? view.toScreen(point) : [];
      if (point) view.stroke("#b3261e", 2, 1, (pen) => [5, -5].forEach((dy) => polyline(pen, [[x - 5, y - dy], [x + 5, y + dy]], (each) => each)));
    }
  }

  /** A routine lies on the ground, or moves and turns with its target. */
  #drawRoutine(routine) {
    const { view, viewer } = this;
    if (!routine.target) {
      return (routine.labels ?? []).map((label) => {
        const [x, y] = view.toScreen(label.point);
        return { ...label, x, y };
      });
    }
    const state = viewer.entity(routine.target)?.track.at(viewer.time_s);
    if (!state) return [];
    const [sine, cosine] = [Math.sin(state.bow ?? 0), Math.cos(state.bow ?? 0)];
    return drawRoutine(view.pen, routine, viewer.lit, ([right, ahead]) => view.toScreen([state.point[0] + right * cosine + ahead * sine, state.point[1] + ahead * cosine - right * sine]));
  }

  #slideGround() {
    const [ground, view] = [this.#ground, this.view];
    const [width, height] = [view.width, view.height].map((pixels) => (1 + 2 * MARGIN) * pixels);
    const offset = () => view.toScreen(ground.centre).map((pixels, axis) => pixels - [view.width, view.height][axis] / 2);
    const isResized = width !== ground.width || height !== ground.height;
    const hasLeft = offset().some((pixels, axis) => Math.abs(pixels) > 0.8 * MARGIN * [view.width, view.height][axis]);
    if (this.#groundIsStale || isResized || hasLeft || Math.abs(ground.metresPerPixel / view.metresPerPixel - 1) > 0.03) {
      if (isResized || performance.now() > this.#groundMs + GROUND_MS) this.#drawGround(width, height);
      else this.viewer.redraw();
    }
    ground.canvas.style.transform = `translate(${offset().map(Math.round).join("px, ")}px) scale(${ground.metresPerPixel / view.metresPerPixel})`;
  }

  #drawGround(width, height) {
    const { viewer, view } = this;
    const ground = Object.assign(this.#ground, { centre: view.centre, metresPerPixel: view.metresPerPixel });
    ground.clear(width, height);
    for (const rings of viewer.scene.land ?? []) {
      ground.stroke("#a89a6a", 1, 1, (pen) => {
        for (const ring of rings) polyline(pen, ring, ground.toScreen);
        pen.fillStyle = "#f0e9d2";
        if (String(rings[0][0]) === String(rings[0].at(-1))) pen.fill("evenodd");
      });
    }
    // The longer the window, the fainter each track, or a day's traffic would black out the channels and any lanes.
    const hours = (viewer.window_s[1] - viewer.window_s[0]) / 3600;
    const faint = Math.max(0.16 / Math.sqrt(Math.max(hours, 1)), 0.03) / (viewer.routines.length ? 2 : 1);
    const drawTrack = (entity, width, alpha) => ground.stroke(viewer.colourOf(entity), width, alpha, (pen) => entity.track.trace(pen, ground, ...viewer.window_s));
    if (!viewer.scene.live) {
      for (const entity of viewer.entities.filter(isVehicle)) drawTrack(entity, 1, faint);
      for (const entity of viewer.featured.toReversed()) drawTrack(entity, 1.4, (viewer.scene.selectable ? 2.5 : 4) * faint);
    }
    for (const routine of viewer.routines.filter(({ target }) => !target)) {
      routine.labels = drawRoutine(ground.pen, routine, viewer.lit, ground.toScreen).map((label) => ({ ...label, point: ground.toPoint(label.x, label.y) }));
    }
    [this.#groundIsStale, this.#groundMs] = [false, performance.now()];
  }
}
