// What stands on the chart: hulls, aircraft, names, lanes and the scale.
import { FONT, lengthUnit, textWidth } from "viewer/format";

const mirrored = (half) => [...half, ...half.filter(([, right]) => right).map(([ahead, right]) => [ahead, -right]).reverse()];
// Outlines as [ahead, to the right], in half lengths.
const HULL = mirrored([[1, 0], [0.35, 0.36], [-1, 0.36]]);
const AIRCRAFT = mirrored([[1.1, 0], [0.4, 0.15], [-0.35, 0.9], [-0.55, 0.9], [-0.4, 0.18], [-0.7, 0.15], [-1, 0.45], [-1, 0]]);
const DART = mirrored([[0.7, 0], [-0.6, 0.25]]);
const SQUARE = mirrored([[0.3, 0.3], [-0.3, 0.3]]);
const DIAMOND = mirrored([[0.5, 0], [0, 0.5], [-0.5, 0]]);
const SPECK = mirrored([[0.25, 0], [0, 0.25], [-0.25, 0]]);
const WITH_BOW = { air: AIRCRAFT, sea: HULL, ground: SQUARE };
const WITHOUT_BOW = { ...WITH_BOW, sea: DIAMOND };
const LINE_PX = 13;
const SOFT = "#55626f";
const ROUTINE = "#a0369b"; // a nautical chart's magenta, which it keeps for lanes

export const isVehicle = ({ kind }) => kind === "air" || kind === "sea";

/** Add an entity's outline to the path. A hull that is long enough to see is drawn to scale. */
export function outline(pen, { entity, state, x, y }, size, metresPerPixel) {
  const { kind, length_m, named } = entity;
  const shape = state.bow === null ? (WITHOUT_BOW[kind] ?? SPECK) : (WITH_BOW[kind] ?? (named ? DART : SPECK));
  const half = shape === AIRCRAFT ? 1.25 * size : shape === HULL ? Math.max(size, (length_m ?? 0) / 2 / metresPerPixel) : size;
  const [sine, cosine, wide] = [Math.sin(state.bow ?? 0), Math.cos(state.bow ?? 0), shape === HULL ? Math.max(size, half / 2) : half];
  for (let corner = 0; corner <= shape.length; corner++) {
    const [ahead, right] = shape[corner % shape.length];
    pen[corner ? "lineTo" : "moveTo"](x + half * ahead * sine + wide * right * cosine, y - half * ahead * cosine + wide * right * sine);
  }
}

function haloed(pen, text, x, y, colour, font = FONT) {
  Object.assign(pen, { font, fillStyle: colour, strokeStyle: "#ffffffcc", lineWidth: 3 });
  pen.strokeText(text, x, y);
  pen.fillText(text, x, y);
}

/**
 * Write labels, each {x, y, lines, colour, owner}, in order of importance. A label takes the first corner at which it
 * covers no other, trying first where its owner's last stood. With no free corner it is left out, unless it is `bold`.
 */
export function drawLabels(pen, labels, { width, height }, most) {
  const taken = labels.filter(({ bold }) => bold).map(({ x, y }) => [x - 8, y - 8, x + 8, y + 8]);
  for (const { x, y, lines, colour, bold, owner } of labels) {
    const [wide, high, gap] = [Math.max(...lines.map(textWidth)) * (bold ? 1.08 : 1), LINE_PX * lines.length, bold ? 16 : 8];
    const tops = bold ? [y - high - 3, y + 3, y - 2 * high - 5, y + high + 5] : [y - high - 3, y + 3];
    const boxes = tops.flatMap((top) => [x + gap, x - gap - wide].map((left) => [left, top, left + wide, top + high]));
    const inside = [owner.corner, ...boxes.keys()].filter((at) => boxes[at] && boxes[at][0] > 0 && boxes[at][1] > 0 && boxes[at][2] < width && boxes[at][3] < height);
    const isFree = ([left, top, right, bottom]) => taken.every((box) => left > box[2] || right < box[0] || top > box[3] || bottom < box[1]);
    owner.corner = inside.find((at) => isFree(boxes[at])) ?? (bold ? inside[0] : undefined);
    if (owner.corner === undefined) continue;
    const [left, top] = boxes[owner.corner];
    taken.push(boxes[owner.corner]);
    lines.forEach((line, at) => haloed(pen, line, left, top + LINE_PX * (at + 1) - 2, at ? SOFT : colour, bold && !at ? `600 ${FONT}` : FONT));
    if (!--most) return;
  }
}

export function polyline(pen, points, toScreen) {
  points.forEach((point, at) => pen[at ? "lineTo" : "moveTo"](...toScreen(point)));
}

/** Draw a routine's lanes, thicker for more trips, and its places. Return their labels. */
export function drawRoutine(pen, { step, lanes, places }, lit, toScreen) {
  const isLit = (part) => lit.step === step && (part.path ? part.name === lit.lane : part.key === lit.place);
  const most = Math.max(4, ...lanes.map(({ trips }) => trips));
  const labels = [];
  for (const place of places) {
    const [x, y] = toScreen(place.point);
    labels.push({ x, y, lines: [place.name], colour: ROUTINE, bold: isLit(place), owner: place });
  }
  for (const lane of lanes) {
    const [colour, middle] = [isLit(lane) ? "#e08a00" : ROUTINE, lane.path.length >> 1];
    Object.assign(pen, { strokeStyle: colour, fillStyle: colour, lineWidth: 0.5 + 4 * Math.sqrt(lane.trips / most), globalAlpha: isLit(lane) ? 1 : 0.2 + 0.4 * Math.sqrt(lane.trips / most) });
    pen.beginPath();
    polyline(pen, lane.path, toScreen);
    pen.stroke();
    const [[fromX, fromY], [x, y]] = [lane.path[middle - 1], lane.path[middle]].map(toScreen);
    pen.beginPath();
    outline(pen, { entity: { named: true }, state: { bow: Math.atan2(x - fromX, fromY - y) }, x, y }, 8 + 3 * pen.lineWidth);
    pen.fill();
    labels.push({ x, y, lines: [`lane ${lane.name}`], colour, bold: isLit(lane), owner: lane });
  }
  Object.assign(pen, { globalAlpha: 1, strokeStyle: ROUTINE, lineWidth: 2 });
  for (const place of places) {
    pen.fillStyle = isLit(place) ? "#e08a00" : "white";
    pen.beginPath();
    pen.arc(...toScreen(place.point), 4.5, 0, 2 * Math.PI);
    pen.fill();
    pen.stroke();
  }
  return labels;
}

export function drawScale(pen, { metresPerPixel, height }) {
  const { name, size } = lengthUnit(100 * metresPerPixel);
  const most = (100 * metresPerPixel) / size;
  const power = 10 ** Math.floor(Math.log10(most));
  const length = ([5, 2].find((factor) => factor * power <= most) ?? 1) * power;
  const right = 10 + (length * size) / metresPerPixel;
  haloed(pen, `${length.toLocaleString("en")} ${name}`, 14, height - 14, "#1c2733");
  Object.assign(pen, { strokeStyle: "#1c2733", lineWidth: 1.5 });
  pen.beginPath();
  polyline(pen, [[10, height - 15], [10, height - 9], [right, height - 9], [right, height - 15]], (point) => point);
  pen.stroke();
}
