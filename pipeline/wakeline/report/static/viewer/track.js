// One entity's motion. A point is [east, north, up] in metres, and null marks a silence.
// Between points it follows a cubic Hermite curve, so a turn is round even when reports are sparse.

const RADIANS = Math.PI / 180;
const STILL_MPS = 0.25; // slower than this, a change of position is a receiver's noise and gives no direction
const SPEED_LEGS = 2; // on each side of a point
const STRAIGHT_PX = 5; // a shorter leg is drawn as a line, and one a third as long is left out

export const apart = (one, other) => Math.hypot(one[0] - other[0], one[1] - other[1], one[2] - other[2]);

export class Track {
  /** Without `speed_mps` and `bow_deg`, both come from the positions. */
  constructor({ time_s = [], path = [], speed_mps, bow_deg }) {
    Object.assign(this, { time_s, path, speed_mps, bow_deg });
  }

  get span_s() {
    return [this.time_s[0], this.time_s.at(-1)];
  }

  /** Add a live report, from which the track goes on at `velocity`. It replaces the last, unless that is to be kept. */
  extend(time_s, { point, speed_mps, bow_deg, velocity }, spacing_s, most) {
    const count = this.time_s.length;
    const replaces = time_s === this.time_s[count - 1] || (point && this.path[count - 2] && this.time_s[count - 1] - this.time_s[count - 2] < spacing_s);
    if (!point && count && !this.path[count - 1]) return;
    const at = replaces ? count - 1 : count;
    this.time_s[at] = time_s;
    this.path[at] = point;
    (this.speed_mps ??= [])[at] = speed_mps;
    (this.bow_deg ??= [])[at] = bow_deg;
    this.onward = velocity;
    if (at > 1.25 * most) for (const column of [this.time_s, this.path, this.speed_mps, this.bow_deg]) column.splice(0, at - most);
  }

  /** The last point at or before a time, or -1. */
  indexAt(time_s) {
    let [low, high] = [-1, this.time_s.length];
    while (high - low > 1) {
      const middle = (low + high) >> 1;
      if (this.time_s[middle] <= time_s) low = middle;
      else high = middle;
    }
    return low;
  }

  /** The velocity at a point, by central differences. The slower of its legs limits it, so a ship does not overshoot her berth. */
  tangent(index) {
    const { path, time_s } = this;
    const [before, after] = [path[index - 1] ? index - 1 : index, path[index + 1] ? index + 1 : index];
    if (before === after) return [0, 0, 0];
    const speed = (from, to) => (from === to ? Infinity : apart(path[from], path[to]) / (time_s[to] - time_s[from]));
    const share = Math.min((2 * Math.min(speed(before, index), speed(index, after))) / speed(before, after), 1) || 0;
    return path[after].map((value, axis) => (share * (value - path[before][axis])) / (time_s[after] - time_s[before]));
  }

  /** Return {point, velocity, speed_mps, bow}, or null while it is absent. `bow` is in radians, or null if unknown. */
  at(time_s, index = this.indexAt(time_s)) {
    const [from, to] = [this.path[index], this.path[index + 1]];
    const since_s = time_s - this.time_s[index];
    if (!from || (!to && since_s > 1e-6 && !(this.onward && to === undefined))) return null;
    let [share, point, velocity] = [0];
    if (to) {
      const leg_s = this.time_s[index + 1] - this.time_s[index];
      const [start, end] = [this.tangent(index), this.tangent(index + 1)];
      [share, point, velocity] = [since_s / leg_s, [], []];
      for (let axis = 0; axis < 3; axis++) {
        const mean = (to[axis] - from[axis]) / leg_s;
        const [square, cube] = [3 * mean - 2 * start[axis] - end[axis], start[axis] + end[axis] - 2 * mean];
        point[axis] = from[axis] + since_s * (start[axis] + share * (square + share * cube));
        velocity[axis] = start[axis] + share * (2 * square + 3 * share * cube);
      }
    } else {
      velocity = this.onward ?? this.tangent(index);
      point = [from[0] + since_s * velocity[0], from[1] + since_s * velocity[1], from[2]];
    }
    const next = to ? index + 1 : index;
    const speeds = this.speed_mps ? [this.speed_mps[index], this.speed_mps[next]] : [index, next].map((each) => this.#speed(each));
    return { point, velocity, speed_mps: speeds[0] + share * (speeds[1] - speeds[0]), bow: this.#bow(index, next, share, velocity) };
  }

  /** The mean speed over the legs around a point. Over one leg, the rounding of times and places would show. */
  #speed(index) {
    const { path, time_s } = this;
    let [first, last, length_m] = [index, index, 0];
    for (; first > index - SPEED_LEGS && path[first - 1]; first--) length_m += apart(path[first - 1], path[first]);
    for (; last < index + SPEED_LEGS && path[last + 1]; last++) length_m += apart(path[last], path[last + 1]);
    return length_m / (time_s[last] - time_s[first]) || 0;
  }

  #bow(index, next, share, [east, north]) {
    const [from, to] = [this.bow_deg?.[index], this.bow_deg?.[next]];
    if (from != null && to != null) return (from + share * (((to - from + 540) % 360) - 180)) * RADIANS;
    return Math.hypot(east, north) > STILL_MPS ? Math.atan2(east, north) : null;
  }

  /** The points between two times. */
  points(from_s, to_s) {
    return this.path.slice(Math.max(this.indexAt(from_s), 0), this.indexAt(to_s) + 2).filter(Boolean);
  }

  /** Add the stretch between two times to a canvas's path, as Bézier curves. */
  trace(pen, view, from_s, to_s) {
    const { path, time_s } = this;
    let reached = null;
    for (let index = Math.max(this.indexAt(from_s), 0); index < path.length && time_s[index] < to_s; index++) {
      const [start_s, end_s] = [Math.max(time_s[index], from_s), Math.min(time_s[index + 1] ?? Infinity, to_s)];
      const end = path[index] && (end_s === to_s ? this.at(end_s, index)?.point : path[index + 1]);
      if (!end) {
        reached = null;
        continue;
      }
      if (!reached) pen.moveTo(...view.toScreen((reached = this.at(start_s, index).point)));
      const pixels = Math.hypot(end[0] - reached[0], end[1] - reached[1]) / view.metresPerPixel;
      if (pixels < STRAIGHT_PX / 3 && end_s < to_s && path[index + 2]) continue;
      if (pixels < STRAIGHT_PX) pen.lineTo(...view.toScreen(end));
      else {
        const handle = ({ point, velocity }, way) => view.toScreen(point.map((value, axis) => value + (way * velocity[axis] * (end_s - start_s)) / 3));
        pen.bezierCurveTo(...handle(this.at(start_s, index), 1), ...handle(this.at(end_s, index), -1), ...view.toScreen(end));
      }
      reached = end;
    }
  }
}
