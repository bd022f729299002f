/* What the user has chosen. It is kept in the address, so a reload or a colleague sees the same. */
/* global trace, wholeRun, source */
/* exported state, figures, work, latest, inWholeNs */
"use strict";

/** Counts what is under way, to mark the page busy, and shows what fails. */
const work = {
  pending: 0,

  async run(task) {
    this.pending++;
    document.body.setAttribute("aria-busy", true);
    try {
      await task();
    } catch (error) {
      document.getElementById("problem").textContent = error.message;
    }
    document.body.setAttribute("aria-busy", --this.pending > 0);
  },
};

/** Makes a trigger for a task. If it is pulled while the task waits or runs, that runs once more. */
function latest(task, delayMs = 0) {
  let isRunning = false;
  let isDue = false;
  return () => {
    isDue = true;
    if (isRunning) return;
    isRunning = true;
    work.run(async () => {
      try {
        while (isDue) {
          if (delayMs) await new Promise((resolve) => setTimeout(resolve, delayMs));
          isDue = false;
          await task();
        }
      } finally {
        isRunning = false;
      }
    });
  };
}

/** A zoom as the address has it. Whatever is shown of one comes from this, to survive a reload. */
function inWholeNs({ from, to }) {
  return { from: Math.floor(from), to: Math.ceil(to) };
}

/** Each kind of value has a text in the address. `read` gives undefined for one that it refuses. */
const forms = {
  text: { read: (text) => text, write: (text) => text },
  oneOf: (...words) => ({
    read: (text) => words.find((word) => word === text),
    write: (word) => word,
  }),
  numbers: (read, write) => ({
    read: (text) =>
      /^\d{1,15}([-.]\d{1,15})*$/.test(text) ? read(text.split(/[-.]/).map(Number)) : undefined,
    write,
  }),
};
forms.range = forms.numbers(
  ([from, to]) => {
    const range = { from: Math.max(from, wholeRun.from), to: Math.min(to, wholeRun.to) };
    return trace.has_timeline && range.from < range.to ? range : undefined;
  },
  (range) => Object.values(inWholeNs(range)).join("-"),
);

const FIELDS = {
  view: {
    ...forms.oneOf("overview", "flame", "functions", trace.has_timeline && "timeline"),
    usual: "overview",
  },
  /** What the figures are for, and what the timeline shows; null is the whole run. */
  window: { ...forms.range, usual: null },
  zoom: { ...forms.range, usual: null },
  /** Whether the window stays as it is when the user zooms. */
  locked: { read: () => true, write: () => "1", usual: false },
  search: { ...forms.text, usual: "" },
  /** A function's id. */
  selected: {
    ...forms.numbers(([id]) => (trace.functionsById.has(id) ? id : undefined), String),
    usual: null,
  },
  /** The durations to which next and previous keep. */
  lengths: {
    ...forms.numbers(
      ([least, most]) => (least <= most ? { least, most } : undefined),
      (r) => `${r.least}-${r.most}`,
    ),
    usual: null,
  },
  pin: {
    ...forms.numbers(
      ([thread, depth, start, end, fn, rank]) =>
        depth < trace.threadsById.get(thread)?.depth && start <= end && rank <= 1e9
          ? { thread, depth, start, end, fn, rank }
          : undefined,
      ({ thread, depth, start, end, fn, rank }) => [thread, depth, start, end, fn, rank].join("."),
    ),
    usual: null,
  },
  weight: { ...forms.oneOf(...trace.weights.map(({ key }) => key)), usual: trace.first_weight },
  /** The functions on the path to which the flame graph is zoomed. */
  focus: {
    ...forms.numbers(
      (ids) => ids,
      (ids) => ids.join("."),
    ),
    usual: null,
  },
  side: {
    ...forms.oneOf("function", trace.incidents.length && "incidents", trace.mark_count && "marks"),
    usual: trace.incidents.length ? "incidents" : "function",
  },
  marks: { ...forms.text, usual: "" },
};

const state = {
  listeners: [],

  /** Has the listener called whenever one of those fields changes, and at the start. */
  on(names, listener) {
    this.listeners.push({ names, listener });
  },

  textOf(name, value = this[name]) {
    return value === FIELDS[name].usual || value === undefined ? value : FIELDS[name].write(value);
  },

  apply(changes) {
    // The address has the zoom only to the nanosecond.
    const changed = Object.keys(changes).filter((name) =>
      name === "zoom"
        ? changes.zoom !== this.zoom
        : this.textOf(name, changes[name]) !== this.textOf(name),
    );
    Object.assign(this, changes);
    for (const { names, listener } of this.listeners) {
      if (names.some((name) => changed.includes(name))) listener();
    }
    return changed;
  },

  /** Back undoes a change of view, and any that is called a step. */
  set(changes, isStep = false) {
    if (isStep || (changes.view && changes.view !== this.view)) {
      this.write();
      history.pushState(null, "", location.href);
    }
    if (this.apply(changes).length) this.writeSoon();
  },

  write() {
    const entries = Object.keys(FIELDS)
      .filter((name) => this[name] !== FIELDS[name].usual)
      .map((name) => [name, this.textOf(name)]);
    history.replaceState(null, "", `#${new URLSearchParams(entries)}`);
  },

  /** Browsers refuse to change the address very often. */
  writeSoon: latest(() => state.write(), 200),

  /** An address may also name just a view. */
  read() {
    const texts = new URLSearchParams(location.hash.slice(1).replace(/^\w+$/, "view=$&"));
    this.apply(
      Object.fromEntries(
        Object.entries(FIELDS).map(([name, { read, usual }]) => [
          name,
          (texts.has(name) ? read(texts.get(name)) : undefined) ?? usual,
        ]),
      ),
    );
  },

  /** The function that the side panel, next and previous are about, or null. */
  get subject() {
    const id = this.selected ?? this.pin?.fn ?? this.focus?.at(-1);
    return trace.functionsById.get(id)?.unlisted ? null : (trace.functionsById.get(id) ?? null);
  },
};

/** The sums and the heap of the window, each with the range that it is really for. */
const figures = {
  sums: source.wholeSums,
  range: null,
  /** The window that was asked for. */
  asked: null,
  heap: source.wholeHeap,
  heapRange: null,
  listeners: [],

  update(changes) {
    if (Object.keys(changes).every((key) => this[key] === changes[key])) return;
    Object.assign(this, changes);
    for (const listener of this.listeners) listener();
  },
};

state.on(
  ["window"],
  latest(async () => {
    const asked = state.window;
    figures.update({ ...(await source.figures(asked)), asked });
  }, 60),
);
state.on(
  ["window"],
  latest(async () => {
    // A server reads the trace for this, and answers nothing else meanwhile.
    for (let asked; trace.is_served && trace.heap && asked !== state.window;) {
      asked = state.window;
      await new Promise((resolve) => setTimeout(resolve, 400));
    }
    const { heap, range } = await source.heap(state.window);
    figures.update({ heap, heapRange: range });
  }),
);
