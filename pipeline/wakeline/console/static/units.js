// The server speaks SI, and the screen knots, feet for heights, and distances as a controller's sentences have them.
// A key's name says what it measures.
import { FOOT_M, NAUTICAL_MILE_M, lengthWords } from "viewer/format";

export const KNOT_MPS = NAUTICAL_MILE_M / 3600;
const UNITS = [
  [/(alt|above|above_opponent|floor|height)_m$/, "ft", FOOT_M, 0],
  [/_m$/, "m", 1, 0],
  [/climb_mps$/, "ft/min", FOOT_M / 60, 0],
  [/_mps$/, "kn", KNOT_MPS, 1],
  [/_deg$/, "°", 1, 0],
  [/^(lat|lon)$/, "°", 1, 5],
  [/_dps$/, "°/s", 1, 1],
  [/_s$/, "s", 1, 1],
  [/hull$/, "%", 1, 0],
  [/$/, "", 1, 2],
];

export function unitOf(key) {
  const [, name, size, decimals] = UNITS.find(([pattern]) => pattern.test(key));
  return { name, size, decimals };
}

/** Return a value for a field. Only a converted one is rounded, to more figures than anyone types. */
export function toScreen(key, value) {
  const { size } = unitOf(key);
  return size === 1 ? value : Number((value / size).toPrecision(6));
}

/** Return what was typed in a field, with every figure kept. An empty field is refused. */
export function fromScreen(key, text) {
  if (String(text).trim() === "" || !Number.isFinite(Number(text))) throw new Error(`Type a number for ${caption(key)}. Nothing was changed.`);
  const { size } = unitOf(key);
  return size === 1 ? Number(text) : Number((text * size).toPrecision(9));
}

export function inWords(key, value) {
  if (value == null) return "–";
  const { name, size, decimals } = unitOf(key);
  if (name === "m") return lengthWords(value);
  const figures = (value / size).toLocaleString("en", { minimumFractionDigits: decimals, maximumFractionDigits: decimals, signDisplay: "negative" });
  return `${figures}${name.startsWith("°") ? "" : " "}${name}`;
}

const NAMES = { alt_m: "height", lat: "latitude", lon: "longitude" };
export const caption = (key) => [NAMES[key] ?? key.replace(/_(m|mps|deg|dps|s)$/, "").replaceAll("_", " "), unitOf(key).name].filter(Boolean).join(", ");

export const clock = (seconds) => new Date(seconds * 1000).toISOString().slice(11, 19);
