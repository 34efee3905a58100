// The server speaks SI, and the screen knots, nautical miles and feet. A key's name says what it measures.
import { FOOT_M, NAUTICAL_MILE_M } from "viewer/format";

export const KNOT_MPS = NAUTICAL_MILE_M / 3600;
const UNITS = [
  [/(alt|above|above_opponent)_m$/, "ft", FOOT_M, 0],
  [/_m$/, "NM", NAUTICAL_MILE_M, 3],
  [/_mps$/, "kn", KNOT_MPS, 1],
  [/_deg$/, "°", 1, 0],
  [/_dps$/, "°/s", 1, 1],
  [/_s$/, "s", 1, 1],
  [/hull$/, "%", 1, 0],
  [/$/, "", 1, 2],
];

export function unitOf(key) {
  const [, name, size, decimals] = UNITS.find(([pattern]) => pattern.test(key));
  return { name, size, decimals };
}

export const toScreen = (key, value) => Number((value / unitOf(key).size).toFixed(unitOf(key).decimals));
export const fromScreen = (key, value) => Number((value * unitOf(key).size).toFixed(2));

export function inWords(key, value) {
  if (value == null) return "–";
  const { name, size, decimals } = unitOf(key);
  return `${(value / size).toFixed(decimals)}${name.startsWith("°") ? "" : " "}${name}`;
}

export const caption = (key) => [key.replace(/_(m|mps|deg|dps|s)$/, "").replaceAll("_", " "), unitOf(key).name].filter(Boolean).join(", ");

export const clock = (seconds) => new Date(seconds * 1000).toISOString().slice(11, 19);
