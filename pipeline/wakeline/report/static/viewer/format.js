// Measures and times in words, and elements. Text always goes in as text, never as markup.

export const FOOT_M = 0.3048;
export const NAUTICAL_MILE_M = 1852;
export const KNOT_MPS = NAUTICAL_MILE_M / 3600;
export const DAY_S = 86400;
export const FONT = "12px system-ui, sans-serif";

const formats = [0, 1, 2].map((digits) => new Intl.NumberFormat("en", { minimumFractionDigits: digits, maximumFractionDigits: digits, signDisplay: "negative" }));

/** Metres below two nautical miles, as in a controller's sentences. */
export const lengthUnit = (length_m) => (length_m < 2 * NAUTICAL_MILE_M ? { name: "m", size: 1 } : { name: "NM", size: NAUTICAL_MILE_M });

export function lengthWords(length_m) {
  const { name, size } = lengthUnit(length_m);
  return `${formats[size === 1 ? 0 : 1].format(length_m / size)} ${name}`;
}

export const heightWords = (height_m) => `${formats[0].format(10 * Math.round(height_m / FOOT_M / 10))} ft`;
export const speedWords = (speed_mps) => `${formats[Number(speed_mps < 60 * KNOT_MPS)].format(speed_mps / KNOT_MPS)} kn`;

export const clock = (time_s) => new Date(time_s * 1000).toISOString().slice(11, 19);
export const day = (time_s) => new Date(time_s * 1000).toISOString().slice(0, 10);

/** Seconds as 4:05, or 1:04:05. */
export function elapsed(time_s) {
  const whole = Math.max(Math.round(time_s), 0);
  return whole < 3600 ? clock(whole).slice(3).replace(/^0/, "") : `${Math.floor(whole / 3600)}${clock(whole).slice(2)}`;
}

export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

export function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

export function write(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

/** A button that shows a word or a sign, and has a fuller name for a tooltip and a screen reader. */
export const button = (text, name, onclick) => make("button", { type: "button", ariaLabel: name, title: name, onclick }, text);

const ruler = Object.assign(document.createElement("canvas").getContext("2d"), { font: FONT });
export const textWidth = (text) => ruler.measureText(text).width;
