// Dragging, pinching, the wheel and taps, for a mouse and for fingers alike.

const TAP_PX = 5;
const WHEEL_LINE_PX = 30;

/**
 * Call `drag(dx, dy, event, start)`, `zoom(factor, x, y)` and `tap(x, y, event)`, in pixels from the element's corner.
 * In a page that scrolls, the wheel zooms only with Ctrl, and an upright swipe is left to the page.
 */
export function listen(element, { drag, zoom, tap }, scrolls) {
  const pointers = new Map();
  let [start, dragging] = [null, false];
  const placeOf = ({ clientX, clientY }) => {
    const { left, top } = element.getBoundingClientRect();
    return [clientX - left, clientY - top];
  };
  const distance = (one, other) => Math.hypot(one[0] - other[0], one[1] - other[1]);

  element.style.touchAction = scrolls ? "pan-y" : "none";
  element.addEventListener("pointerdown", (event) => {
    if (event.button) return;
    if (event.isPrimary) pointers.clear();
    pointers.set(event.pointerId, (start = placeOf(event)));
    dragging = pointers.size > 1;
  });
  element.addEventListener("pointermove", (event) => {
    const [before, now] = [pointers.get(event.pointerId), placeOf(event)];
    if (!before || !event.buttons || !(dragging ||= distance(start, now) > TAP_PX)) return;
    element.setPointerCapture(event.pointerId);
    pointers.set(event.pointerId, now);
    const held = [...pointers].find(([id]) => id !== event.pointerId)?.[1];
    if (held) zoom(Math.max(distance(before, held), 1) / Math.max(distance(now, held), 1), ...held);
    else drag(now[0] - before[0], now[1] - before[1], event, { start, now });
  });
  for (const type of ["pointerup", "pointercancel"]) element.addEventListener(type, ({ pointerId }) => pointers.delete(pointerId));
  element.addEventListener("click", (event) => dragging || event.target.closest("button") || tap(...placeOf(event), event));
  element.addEventListener("wheel", (event) => {
    if (scrolls && !event.ctrlKey) return;
    event.preventDefault();
    zoom(1.002 ** (event.deltaY * (event.deltaMode ? WHEEL_LINE_PX : 1)), ...placeOf(event));
  });
}
