// The timeline: a time axis that zooms, the playhead, and rows of bars. A bar that ends where it starts is an instant.
import { clamp, make, textWidth, write } from "viewer/format";
import { listen } from "viewer/gestures";
import { plotIn, timeAxis } from "viewer/plots";

// Lanes of named bars in a row. The other bars stand unnamed in a strip below, until zooming makes room.
const MOST_LANES = { Labels: 5, Groups: 2, usual: 3 };
const LEAST_BAR_PX = 4;
const INSTANT_PX = 10;
const PADDING_PX = 10;
const LONGEST_NAME_PX = 260;

/** Give each bar a lane in which it and its name cover no other. A name that is longer than its bar stands beside it. */
function packed(bars, toPixels, width, mostLanes) {
  const [lanes, strip] = [[], new Map()];
  const weight = ({ grave, minor, start_s, end_s }) => (grave ? 1e12 : minor ? -1 : end_s - start_s);
  for (const bar of bars.toSorted((one, other) => weight(other) - weight(one))) {
    const instant = bar.start_s === bar.end_s;
    const left = Math.max(toPixels(bar.start_s), 0) - (instant ? INSTANT_PX / 2 : 0);
    const right = Math.max(Math.min(toPixels(bar.end_s), width), left + (instant ? INSTANT_PX : LEAST_BAR_PX));
    const name = Math.min(textWidth(bar.label) + PADDING_PX, LONGEST_NAME_PX, Math.max(right - left, width - right, left));
    const side = name <= right - left ? "inside" : name <= width - right ? "after" : "before";
    const placed = { bar, instant, left, right, side, name, from: left - name * (side === "before"), to: right + name * (side === "after") };
    const lane = lanes.find((each) => each.every(({ from, to }) => from >= placed.to - 1 || to <= placed.from + 1));
    if (lane) lane.push(placed);
    else if (lanes.length < mostLanes) lanes.push([placed]);
    else if (!strip.has(Math.round(left / LEAST_BAR_PX))) strip.set(Math.round(left / LEAST_BAR_PX), { ...placed, side: "unnamed" });
  }
  return [...lanes, ...(strip.size ? [[...strip.values()]] : [])];
}

export class Timeline {
  /** Each is {row, label, start_s, end_s}, and may have a `title`, a `className`, and be `grave` or `minor`. */
  bars = [];
  /** The marked stretch, {start_s, end_s}, and the bar that was clicked. */
  span = null;
  chosen = null;
  onBar() {}
  onSpan = null;
  #axis = make("div", { className: "axis" });
  #rows = make("div", { className: "rows" });
  #note = make("p", { className: "note", role: "status" });
  #head = make("div", { className: "playhead" });
  #shade = make("div", { className: "stretch" });
  #plot;

  constructor(viewer, scrolls) {
    this.viewer = viewer;
    this.slider = make("input", { type: "range", step: "any", ariaLabel: "Time", oninput: () => viewer.seek(Number(this.slider.value)) });
    this.slider.onkeydown = (event) => viewer.press(event);
    const over = make("div", { className: "over" }, this.#shade, this.#head);
    this.element = make("div", { className: "timeline" }, make("div", { className: "ruler" }, this.#axis, this.slider), this.#rows, over);
    const timeAt = (x) => {
      const [from_s, to_s] = viewer.window_s;
      return from_s + ((to_s - from_s) * (x - this.#axis.offsetLeft)) / this.#axis.clientWidth;
    };
    const drag = (dx, dy, { shiftKey }, { start, now }) => {
      const ends_s = [start[0], now[0]].map((x) => clamp(timeAt(x), ...viewer.span_s));
      if (shiftKey && this.onSpan) this.onSpan(Math.min(...ends_s), Math.max(...ends_s));
      else viewer.setWindow(...viewer.window_s.map((time_s) => time_s - timeAt(dx) + timeAt(0)));
      this.#rows.scrollTop -= dy;
    };
    const zoom = (factor, x) => viewer.zoomTime(factor, timeAt(x));
    listen(this.#rows, { drag, zoom, tap: (x) => viewer.seek(timeAt(x)) }, scrolls);
  }

  /** Replace the bars. The note stands below them, and says why some are missing. */
  show(bars, note = "") {
    this.bars = bars;
    write(this.#note, note);
    this.viewer.rebuild();
  }

  mark(span, chosen = null) {
    Object.assign(this, { span, chosen });
    for (const element of this.#rows.querySelectorAll("button")) element.ariaPressed = element.bar === chosen;
    this.viewer.redraw();
  }

  #share(time_s) {
    const [from_s, to_s] = this.viewer.window_s;
    return (time_s - from_s) / (to_s - from_s);
  }

  build() {
    const [from_s, to_s] = this.viewer.window_s;
    const shown = this.bars.filter(({ start_s, end_s }) => end_s >= from_s && start_s <= to_s);
    this.element.classList.toggle("bare", !this.viewer.scene.selectable && !this.bars.length);
    const width = this.#axis.clientWidth;
    const rows = [...Map.groupBy(shown, ({ row }) => row)].map(([row, bars]) => {
      const lanes = packed(bars, (time_s) => width * this.#share(time_s), width, MOST_LANES[row] ?? MOST_LANES.usual);
      return make("div", { className: "row-of-bars" }, make("span", {}, row), ...lanes.map((lane) => make("div", { className: "lane" }, ...lane.map((each) => this.#bar(each)))));
    });
    this.#rows.replaceChildren(...rows, this.#note);
    Object.assign(this.slider, { min: from_s, max: to_s });
    this.#plot?.destroy();
    const axes = [{ ...timeAxis(this.viewer), side: 0, size: 22, gap: 2, ticks: { size: 5, stroke: "#98a4b0", width: 1 }, grid: { show: false } }, { show: false }];
    // The padding leaves room for the first and last times, and the style sheet takes it back.
    this.#plot = plotIn(this.#axis, { width: width + 60, padding: [0, 30, 0, 30], axes, series: [{}, {}] }, [[from_s, to_s], [null, null]]);
  }

  #bar({ bar, instant, left, right, side, name }) {
    const { viewer } = this;
    const when = [...new Set([bar.start_s, bar.end_s].map((time_s) => viewer.timeWords(time_s)))].join(" to ");
    const classes = [bar.className, side, instant && "instant", bar.grave && "grave", bar.minor && "minor"].filter(Boolean);
    const title = [bar.label, when, bar.title].filter(Boolean).join("\n");
    const properties = { type: "button", bar, title, className: classes.join(" "), ariaPressed: bar === this.chosen, style: `left: ${left}px; width: ${right - left}px` };
    const element = make("button", properties, make("span", { style: `max-width: ${name}px` }, bar.label));
    element.onclick = () => [viewer.seek(bar.start_s), this.onBar(bar)];
    element.ondblclick = () => instant || viewer.focusOn(bar.start_s, bar.end_s);
    return element;
  }

  placePlayhead(element) {
    const share = this.#share(this.viewer.time_s);
    element.hidden = share < 0 || share > 1;
    element.style.left = `${100 * share}%`;
  }

  draw() {
    this.slider.value = this.viewer.time_s;
    this.placePlayhead(this.#head);
    const [from, to] = [this.span?.start_s, this.span?.end_s].map((time_s) => 100 * clamp(this.#share(time_s), 0, 1));
    this.#shade.hidden = !(to > from);
    this.#shade.style.cssText = `left: ${from}%; width: ${to - from}%`;
  }
}
