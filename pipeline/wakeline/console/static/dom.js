// Small helpers for the page. Text always goes in as text, never as markup.

export const find = (selector) => document.querySelector(selector);

export function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

const shown = new WeakMap();

/** Rebuild an element only when its data has changed, so that a click or a half-typed value in it survives. */
export function refill(element, data, build) {
  const key = JSON.stringify(data);
  if (shown.get(element) === key) return;
  shown.set(element, key);
  element.replaceChildren(...build(data));
}

/** Fill a select, keeping its choice if that is still offered. `blank` is the text of an empty first choice. */
export function offer(select, values, blank) {
  const chosen = select.value;
  refill(select, values, () => [...(blank ? [new Option(blank, "")] : []), ...values.map((value) => new Option(value, value))]);
  if (values.includes(chosen)) select.value = chosen;
  return select;
}

export function write(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

/** Whether keys pressed in this element are text. In a menu, a button or a box to tick they are not. */
export const isTyping = (element) => element.matches?.("textarea, input:not([type=checkbox], [type=radio], [type=range])");

let fading;

export function say(text, { problem = false, lasting = false } = {}) {
  Object.assign(find("#notice"), { textContent: text, className: problem ? "problem" : "" });
  clearTimeout(fading);
  if (!lasting) fading = setTimeout(() => write(find("#notice"), ""), problem ? 15000 : 7000);
}

/** Handle an event. A refusal is shown on the chart, and so is any message that the handler returns. */
export function on(target, type, handler) {
  (typeof target === "string" ? find(target) : target).addEventListener(type, async (event) => {
    if (type === "submit") event.preventDefault();
    try {
      const message = await handler(event);
      if (message && typeof message === "string") say(message);
    } catch (error) {
      say(error.message, { problem: true });
    }
  });
  return target;
}
