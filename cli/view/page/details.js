/* The side panel of a function: its figures, its calls' lengths, its callers and its callees. */
/* global trace, wholeRun, functionOf, source, state, figures, work */
/* global $, element, factList, listItem */
/* global listenToKeys, rove, histogramOf, formatTimeOf, formatCount, formatPercent, formatTime */
/* exported FunctionDetails */
"use strict";

const MOST_RELATIVES = 50;

/**
 * Calls and time on each edge to and from a function, the longest first, as `luge report` has them:
 * an edge's time within an outer use of the same edge is counted once.
 */
function relativesOf(id, sums) {
  const { tree, calls, total } = sums;
  const [callers, callees] = [new Map(), new Map()];
  const callerOf = (node) => (tree.parent[node] ? tree.fn[tree.parent[node]] : null);
  const isRepeat = (node) => {
    for (let outer = tree.parent[node]; outer; outer = tree.parent[outer]) {
      if (tree.fn[outer] === tree.fn[node] && callerOf(outer) === callerOf(node)) return true;
    }
    return false;
  };
  const add = (edges, fn, node) => {
    const edge = edges.get(fn) ?? { fn, calls: 0, ns: 0 };
    edge.calls += calls[node];
    edge.ns += isRepeat(node) ? 0 : total[node];
    edges.set(fn, edge);
  };
  for (let node = 1; node < tree.count; node++) {
    if (!calls[node] && !total[node]) continue;
    if (tree.fn[node] === id) add(callers, callerOf(node), node);
    if (callerOf(node) === id) add(callees, tree.fn[node], node);
  }
  return [callers, callees].map((edges) => Array.from(edges.values()).sort((a, b) => b.ns - a.ns));
}

class FunctionDetails {
  /** @param {Timeline} timeline */
  constructor(timeline) {
    this.timeline = timeline;
    this.panel = $("#function");
    this.remark = element("p", { id: "find-status", className: "status", role: "status" });
    state.on(["selected", "pin", "focus", "lengths"], () => this.show());
    figures.listeners.push(() => this.show());
    if (!trace.has_timeline) return;
    listenToKeys(document, {
      n: () => this.step(false),
      p: () => this.step(true),
      m: () => this.showLongest(state.subject),
    });
  }

  showLongest(fn) {
    const longest = figures.sums.functions.get(fn?.id)?.longest;
    if (longest) work.run(() => this.timeline.visit({ ...longest, fn: fn.id }));
  }

  /** Goes to the first call in `within`, or else on from the pin or the edge of the view. */
  step(backwards, within = null) {
    const fn = state.subject;
    if (!fn) return;
    const { from, to } = within ?? this.timeline.view;
    const edge = {
      start: backwards ? Math.ceil(to) + 1 : Math.floor(from) - 1,
      thread: 0,
      depth: 0,
      rank: 0,
    };
    const lengths = state.lengths ?? { least: 0, most: Number.MAX_SAFE_INTEGER };
    const beyond = !within && state.pin?.fn === fn.id ? state.pin : edge;
    work.run(async () => {
      const place = await source.find({ fn: fn.id, ...lengths, beyond, backwards });
      const someAreMerged = !trace.is_served && source.whole.merged;
      if (within && !someAreMerged && !(place?.end <= to)) {
        this.remark.textContent = "Those lengths are of calls that the window cuts short.";
        return;
      }
      if (place) await this.timeline.visit({ ...place, fn: fn.id });
      this.remark.textContent = [
        !place && `There is no ${backwards ? "earlier" : "later"} such call.`,
        someAreMerged && "Merged calls are skipped: see Closer look.",
      ]
        .filter(Boolean)
        .join(" ");
    });
  }

  /** Choosing the chosen bar again lets next and previous take calls of any length. */
  chooseLengths(fn, lengths) {
    const isAgain = lengths.least === state.lengths?.least;
    state.set({ selected: fn.id, lengths: isAgain ? null : lengths });
    if (!isAgain) this.step(false, figures.range ?? wholeRun);
  }

  show() {
    const fn = state.subject;
    const key = [fn?.id, state.lengths?.least].join();
    if (key === this.key && figures.sums === this.sums) return;
    const focused = Array.from(this.panel.querySelectorAll("button")).indexOf(
      document.activeElement,
    );
    const isSame = fn === this.fn;
    Object.assign(this, { key, fn, sums: figures.sums });
    this.remark.textContent = "";
    this.panel.replaceChildren(...this.describe(fn));
    if (!isSame) this.panel.scrollTop = 0;
    if (focused >= 0) this.panel.querySelectorAll("button")[isSame ? focused : 0]?.focus();
  }

  describe(fn) {
    const status = (text) => element("p", { className: "status" }, text);
    if (!fn)
      return [
        status(
          "Select a function in the table, or click a call or a frame, to see its callers, its callees and the lengths of its calls.",
        ),
      ];
    const sums = figures.sums.functions.get(fn.id);
    if (!sums)
      return [
        element("h2", {}, fn.name),
        status("It did not run in this window."),
        ...this.steps(fn),
      ];
    const time = (term, key) => [
      term,
      `${formatTimeOf(sums, key)} (${formatPercent(sums[key], figures.sums.total[0])})`,
    ];
    const [callers, callees] = relativesOf(fn.id, figures.sums);
    const choose = trace.has_timeline ? (lengths) => this.chooseLengths(fn, lengths) : null;
    return [
      element("h2", {}, fn.name),
      factList([
        ["Calls", formatCount(sums.calls) + (fn.throttled ? " (throttled: partial)" : "")],
        time("Total", "total_ns"),
        time("Self", "self_ns"),
        sums.blocked_ns && time("Self, blocked", "blocked_ns"),
        sums.preempted_ns && time("Self, preempted", "preempted_ns"),
        ["Where", fn.place],
      ]),
      ...(sums.durations.size
        ? [element("h3", {}, "Lengths of its calls"), ...histogramOf(sums.durations, choose)]
        : []),
      ...this.steps(fn, sums),
      ...this.relatives("callers", "Callers", callers),
      ...this.relatives("callees", "Callees", callees),
    ];
  }

  steps(fn, sums) {
    if (!trace.has_timeline) return [];
    const button = (id, text, onclick, disabled = false) =>
      element("button", { id, onclick, disabled }, text);
    const { lengths } = state;
    return [
      element(
        "div",
        { className: "buttons" },
        button("previous", "Previous", () => this.step(true)),
        button("next", "Next", () => this.step(false)),
        button("longest", "Longest", () => this.showLongest(fn), !sums?.longest),
      ),
      lengths
        ? element(
            "p",
            { className: "status" },
            `Of those from ${formatTime(lengths.least)} to ${formatTime(lengths.most)}.`,
          )
        : "",
      this.remark,
    ];
  }

  relatives(id, title, edges) {
    if (!edges.length) return [];
    const items = edges.slice(0, MOST_RELATIVES).map(({ fn, calls, ns }) => {
      const amount = `${formatCount(calls)}× · ${formatTime(ns, trace.coarse_ns)}`;
      const select = () =>
        fn === null || functionOf(fn).unlisted || state.set({ selected: fn, lengths: null }, true);
      return listItem(
        fn === null ? "[no traced caller]" : functionOf(fn).label,
        amount,
        "",
        select,
      );
    });
    const list = element("ol", { id, className: "list" }, ...items);
    const more = edges.length - items.length;
    rove(list, "button", "ArrowUp", "ArrowDown");
    return [
      element("h3", {}, title),
      list,
      more ? element("p", { className: "status" }, `and ${formatCount(more)} more`) : "",
    ];
  }
}
