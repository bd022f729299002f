/* What the panels are made of. Text from the trace reaches the document only through element()
 * and textContent, and so is never read as markup. */
/* global trace, functionOf, state, compileSearch */
/* exported $, element, factList, listItem, listenToKeys, rove, highlight, tooltip, theme */
/* exported Surface, ROW */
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

/** @param {Array<?string[]>} facts terms with their values */
function factList(facts) {
  const lines = facts
    .filter(Boolean)
    .flatMap(([term, value]) => [element("dt", {}, term), element("dd", {}, value)]);
  return element("dl", {}, ...lines);
}

/** A line of a list in the side panel. */
function listItem(what, amount, more, onclick) {
  const parts = [
    element("span", { className: "what", title: what }, what),
    element("span", {}, amount),
  ];
  if (more) parts.push(element("small", {}, more));
  return element("li", {}, element("button", { onclick }, ...parts));
}

/** @param {Object<string, function>} actions by key, with letters in lower case */
function listenToKeys(target, actions) {
  target.addEventListener("keydown", (event) => {
    const action = actions[event.key.length === 1 ? event.key.toLowerCase() : event.key];
    const isTyping = event.target.matches("input, select, textarea") && event.key !== "Escape";
    // AltGr, which types brackets on many keyboards, comes as Ctrl with Alt.
    const isShortcut = event.metaKey || event.ctrlKey !== event.altKey;
    if (!action || isTyping || isShortcut || event.defaultPrevented || $("dialog[open]")) return;
    if (action(event) !== false) event.preventDefault();
  });
}

/** Makes the items in `parent` one stop for Tab, with two keys to move among them. */
function rove(parent, selector, back, forth) {
  const items = () => Array.from(parent.querySelectorAll(selector));
  const settle = () => {
    const all = items();
    const chosen = all.find((item) => item === document.activeElement) ?? all[0];
    for (const item of all) item.tabIndex = item === chosen ? 0 : -1;
  };
  const move = (step) => (event) => {
    const all = items();
    all[all.indexOf(event.target.closest(selector)) + step]?.focus();
  };
  listenToKeys(parent, { [back]: move(-1), [forth]: move(1) });
  parent.addEventListener("focusin", settle);
  new MutationObserver(settle).observe(parent, { childList: true });
  settle();
}

/** The functions that stand out in every panel: the selected one, or else those searched for. */
const highlight = {
  /** @type {?Uint8Array} both by function's id */
  found: null,
  chosen: null,
  listeners: [],

  get active() {
    return this.chosen !== null;
  },
  has(fn) {
    return this.chosen?.[fn] === 1;
  },
  dims(fn) {
    return this.active && !this.has(fn);
  },
  toggle(fn) {
    state.set(
      fn === state.selected || !trace.functionsById.has(fn)
        ? { selected: null, lengths: null }
        : { selected: fn, lengths: null, side: "function" },
    );
  },
  update() {
    const table = (test) => {
      const flags = new Uint8Array(trace.idCount);
      for (const fn of trace.functions) flags[fn.id] = test(fn);
      return flags;
    };
    const { matches, problem } = compileSearch(state.search);
    this.problem = problem;
    this.found = matches ? table((fn) => matches(fn.name)) : null;
    this.chosen = state.selected === null ? this.found : table((fn) => fn.id === state.selected);
    for (const listener of this.listeners) listener();
  },
};
state.on(["search", "selected"], () => highlight.update());

const tooltip = {
  /** @param {{clientX: number, clientY: number}} event @param {string} title */
  show(event, title, facts) {
    const box = $("#tooltip");
    box.replaceChildren(element("b", {}, title), factList(facts));
    box.hidden = false;
    const beside = (at, size, room) =>
      Math.max(4, at + 18 + size < room ? at + 14 : at - 10 - size);
    box.style.left = `${beside(event.clientX, box.offsetWidth, innerWidth)}px`;
    box.style.top = `${beside(event.clientY, box.offsetHeight, innerHeight)}px`;
  },
  hide() {
    $("#tooltip").hidden = true;
  },
};

/** A fill of square tiles, in each of which `draw` makes lines. */
function makePattern(colour, size, lineWidth, draw) {
  const context = element("canvas", { width: size, height: size }).getContext("2d");
  draw((x1, y1, x2, y2) => {
    context.moveTo(x1, y1);
    context.lineTo(x2, y2);
  });
  Object.assign(context, { strokeStyle: colour, lineWidth }).stroke();
  return context.createPattern(context.canvas, "repeat");
}

/** The style sheet's colours, in the form that a canvas takes. */
const theme = {
  listeners: [],

  load() {
    const probe = document.body.appendChild(element("span", {}));
    const resolve = (name) => {
      probe.style.color = `var(--${name})`;
      return getComputedStyle(probe).color;
    };
    const names = [
      "ground",
      "panel",
      "line",
      "text",
      "faint",
      "accent",
      "warning",
      "label",
      "dimmed",
    ];
    for (const name of [...names, "blocked", "preempted"]) this[name] = resolve(name);
    this.waiting = makePattern(this.panel, 6, 2, (line) => {
      for (const x of [-6, 0, 6]) line(x - 1, 7, x + 7, -1);
    });
    this.missing = makePattern(this.warning, 8, 1, (line) => {
      for (const x of [-8, 0, 8]) line(x - 1, -1, x + 9, 9);
    });
    this.dots = makePattern(this.label, 4, 2, (line) => line(1, 0, 1, 4));
    this.palette = trace.palette.map((_, index) => resolve(`c${index}`));
    this.font = `11px ${getComputedStyle(probe).fontFamily}`;
    probe.remove();
    for (const listener of this.listeners) listener();
  },
  fill(fn) {
    if (fn < 0 || highlight.dims(fn)) return this.dimmed;
    const { unlisted, colour } = functionOf(fn);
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

  /** Draws a call of function `fn`, cut to the canvas. */
  box(left, right, y, fn) {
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
  }

  /** Names such a box, if there is room. */
  label(left, right, y, fn, text) {
    const x = Math.max(left, 0) + 4;
    const room = Math.min(right, this.canvas.width / devicePixelRatio) - x - 4;
    if (room >= 22)
      this.write(text, x, y + ROW / 2, room, highlight.dims(fn) ? theme.faint : theme.label);
  }

  /** Fills a rectangle, cut to the canvas. */
  shade(left, right, y, height, fill, alpha = 1) {
    const { context } = this;
    left = Math.max(left, 0);
    context.fillStyle = fill;
    context.globalAlpha = alpha;
    context.fillRect(left, y, Math.min(right, this.canvas.width / devicePixelRatio) - left, height);
    context.globalAlpha = 1;
  }

  /** Marks a box as one whose times are coarse. */
  dot(left, right, y) {
    this.shade(left, right, y + ROW - 3, 2, theme.dots, 0.7);
  }

  /** Scrolls as little as shows a row, below the first `covered` pixels. */
  reveal(y, covered = 0) {
    const { frame } = this;
    frame.scrollTop = Math.min(Math.max(frame.scrollTop, y + 2 * ROW - this.height), y - covered);
  }

  outline(left, right, y) {
    left = Math.max(left, -4);
    const width = Math.max(Math.min(right, this.width + 4) - left - 1, 1);
    this.context.strokeStyle = theme.text;
    this.context.lineWidth = 1.5;
    this.context.strokeRect(left, y, width, ROW - 1);
  }
}
