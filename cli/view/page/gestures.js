/* Turns a mouse, a pen or fingers on a canvas into hovers, taps, drags and pinches. */
/* exported listenToGestures */
"use strict";

const DOUBLE_TAP_MS = 350;

/**
 * The handlers: hover(event or null), tap(event), and optionally doubleTap(event), drag(dx, dy) and
 * pinch(factor, centre). The factor is above 1 as the fingers part.
 */
function listenToGestures(canvas, handlers) {
  const pointers = new Map();
  const place = ({ clientX, clientY }) => ({ clientX, clientY });
  const distance = (a, b) => Math.hypot(a.clientX - b.clientX, a.clientY - b.clientY);
  const slack = (event) => (event.pointerType === "mouse" ? 4 : 12);
  let hasMoved = false;
  let lastTap = null;

  canvas.addEventListener("pointerdown", (event) => {
    if (event.button) return;
    hasMoved = pointers.size > 0;
    pointers.set(event.pointerId, place(event));
    canvas.setPointerCapture(event.pointerId);
  });
  canvas.addEventListener("pointermove", (event) => {
    const before = pointers.get(event.pointerId);
    if (!before) {
      handlers.hover(event);
      return;
    }
    if (!hasMoved && distance(before, event) < slack(event)) return;
    hasMoved = true;
    pointers.set(event.pointerId, place(event));
    handlers.hover(null);
    const [, other] = Array.from(pointers).find(([id]) => id !== event.pointerId) ?? [];
    if (!other) {
      handlers.drag?.(before.clientX - event.clientX, before.clientY - event.clientY);
    } else if (distance(before, other) && distance(event, other)) {
      const centre = {
        clientX: (event.clientX + other.clientX) / 2,
        clientY: (event.clientY + other.clientY) / 2,
      };
      handlers.drag?.((before.clientX - event.clientX) / 2, 0);
      handlers.pinch?.(distance(event, other) / distance(before, other), centre);
    }
  });
  canvas.addEventListener("pointerup", (event) => {
    if (!pointers.delete(event.pointerId) || hasMoved) return;
    const isSecond =
      handlers.doubleTap &&
      lastTap &&
      event.timeStamp - lastTap.timeStamp < DOUBLE_TAP_MS &&
      distance(lastTap, event) < 2 * slack(event);
    lastTap = isSecond ? null : event;
    (isSecond ? handlers.doubleTap : handlers.tap)(event);
  });
  canvas.addEventListener("pointercancel", (event) => pointers.delete(event.pointerId));
  canvas.addEventListener("pointerleave", () => handlers.hover(null));
}
