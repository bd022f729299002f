/* What the panels are made of. Text from the trace reaches the document only through element()
 * and textContent, and so is never read as markup. */
/* global trace */
/* exported $, element, highlight, tooltip, theme, Surface, ROW */
"use strict";

/** The height of one level of calls. */
const ROW = 18;

/** @param {string} selector */
function $(selector) {
  return document.querySelector(selector);
}

/** @param {string} tag @param {object} properties @param {...(Node|string)} children */
function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

/** The functions that stand out in every panel: the selected one, or else those searched for. */
const highlight = {
  selected: -1,
  /** @type {?Uint8Array} by function */
  found: null,
  listeners: [],

  get active() {
    return this.selected >= 0 || this.found !== null;
  },
  has(fn) {
    return this.selected >= 0 ? fn === this.selected : this.found?.[fn] === 1;
  },
  dims(fn) {
    return this.active && !this.has(fn);
  },
  /** Selecting the selected function again, or -1, selects none. */
  toggle(fn) {
    this.selected = fn === this.selected ? -1 : fn;
    for (const listener of this.listeners) listener("selection");
  },
  search(matches) {
    this.selected = -1;
    this.found = matches && Uint8Array.from(trace.functions, (fn) => matches(fn.name));
    for (const listener of this.listeners) listener("search");
  },
};

const tooltip = {
  /** @param {MouseEvent} event @param {string} title @param {Array<?string[]>} facts */
  show(event, title, facts) {
    const box = $("#tooltip");
    const lines = facts
      .filter(Boolean)
      .flatMap(([term, value]) => [element("dt", {}, term), element("dd", {}, value)]);
    box.replaceChildren(element("b", {}, title), element("dl", {}, ...lines));
    box.hidden = false;
    const beside = (at, size, room) => Math.max(4, at + 18 + size < room ? at + 14 : at - 10 - size);
    box.style.left = `${beside(event.clientX, box.offsetWidth, innerWidth)}px`;
    box.style.top = `${beside(event.clientY, box.offsetHeight, innerHeight)}px`;
  },
  hide() {
    $("#tooltip").hidden = true;
  },
};

/** The style sheet's colours, in the form that a canvas takes. */
const theme = {
  listeners: [],

  load() {
    const probe = document.body.appendChild(element("span", {}));
    const resolve = (name) => {
      probe.style.color = `var(--${name})`;
      return getComputedStyle(probe).color;
    };
    for (const name of ["ground", "panel", "line", "text", "faint", "accent", "label", "dimmed"]) {
      this[name] = resolve(name);
    }
    this.palette = trace.palette.map((_, index) => resolve(`c${index}`));
    this.font = `11px ${getComputedStyle(probe).fontFamily}`;
    probe.remove();
    for (const listener of this.listeners) listener();
  },
  fill(fn) {
    if (fn < 0 || highlight.dims(fn)) return this.dimmed;
    const { unlisted, colour } = trace.functions[fn];
    return unlisted ? this.line : this.palette[colour];
  },
};

/** A sharp canvas that fills `frame` and is painted at most once for each screen refresh. */
class Surface {
  /** @param {HTMLElement} frame a scroller with a canvas in it, or a canvas */
  constructor(frame, paint) {
    this.frame = frame;
    this.canvas = frame.querySelector("canvas") ?? frame;
    this.context = this.canvas.getContext("2d");
    this.paint = paint;
    this.pending = false;
    this.textWidths = new Map();
    const redraw = () => this.redraw();
    new ResizeObserver(redraw).observe(frame);
    frame.addEventListener("scroll", redraw);
    highlight.listeners.push(redraw);
    theme.listeners.push(redraw);
  }

  get width() {
    return this.frame.clientWidth;
  }

  get height() {
    return this.frame.clientHeight;
  }

  set contentHeight(height) {
    this.canvas.parentElement.style.height = `${height}px`;
  }

  /** Where the pointer is on the canvas. */
  locate(event) {
    const { left, top } = this.canvas.getBoundingClientRect();
    return { x: event.clientX - left, y: event.clientY - top };
  }

  redraw() {
    if (this.pending) return;
    this.pending = true;
    requestAnimationFrame(() => {
      this.pending = false;
      const { canvas, context, width, height } = this;
      if (!width || !height) return;
      if (canvas !== this.frame) {
        Object.assign(canvas.style, { width: `${width}px`, height: `${height}px` });
      }
      // Setting the size also clears the canvas and its state.
      canvas.width = Math.round(width * devicePixelRatio);
      canvas.height = Math.round(height * devicePixelRatio);
      context.scale(devicePixelRatio, devicePixelRatio);
      context.font = theme.font;
      context.textBaseline = "middle";
      this.paint(context, width, height);
    });
  }

  /** Writes as much of `text` as fits in `room`. */
  write(text, x, y, room, colour) {
    let width = this.textWidths.get(text);
    if (width === undefined) {
      if (this.textWidths.size > 20000) this.textWidths.clear();
      this.textWidths.set(text, (width = this.context.measureText(text).width));
    }
    if (width > room) {
      const kept = Math.floor((text.length * (room - 11)) / width);
      if (kept < 2) return;
      text = `${text.slice(0, kept)}…`;
    }
    this.context.fillStyle = colour;
    this.context.fillText(text, x, y, room);
  }

  /** Draws a call of function `fn`, cut to the canvas, with `label` if there is room. */
  box(left, right, y, fn, label) {
    const { context } = this;
    left = Math.max(left, -4);
    const width = Math.min(right, this.canvas.width / devicePixelRatio + 4) - left;
    context.fillStyle = theme.fill(fn);
    if (width < 8) {
      context.fillRect(left, y, width > 2 ? width - 0.5 : width, ROW - 1);
      return;
    }
    context.beginPath();
    context.roundRect(left, y, width - 1, ROW - 1, 2.5);
    context.fill();
    if (width < 30) return;
    const x = Math.max(left, 0) + 4;
    const colour = highlight.dims(fn) ? theme.faint : theme.label;
    this.write(label, x, y + ROW / 2, left + width - x - 4, colour);
  }

  outline(left, right, y) {
    left = Math.max(left, -4);
    const width = Math.max(Math.min(right, this.width + 4) - left - 1, 1);
    this.context.strokeStyle = theme.text;
    this.context.lineWidth = 1.5;
    this.context.strokeRect(left, y, width, ROW - 1);
  }
}
