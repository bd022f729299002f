/* The flame graph: callers above callees, and the heaviest callee on the left. */
/* global trace, CALL, functionOf, state, figures, $, element, highlight, theme, tooltip */
/* global listenToGestures, listenToKeys, Surface, ROW, formatCount, formatPercent, formatValue */
/* exported FlameGraph */
"use strict";

const NARROWEST_FRAME = 0.3;
/** How far the fingers must part or close to zoom by a step. */
const PINCH_STEP = 1.5;

/** Every path of a tree by one weight, with its place in the picture. Node 0 is the whole. */
class Flame {
  /** @param {{key: string, unit: string}} weight */
  constructor({ key, unit }) {
    const { sums, heap } = figures;
    const isTime = unit === "nanoseconds";
    const waited = sums.blocked.map((ns, node) => ns + sums.preempted[node]);
    this.unit = unit;
    this.tree = isTime ? sums.tree : heap.tree;
    this.calls = isTime ? sums.calls : heap.calls;
    if (!isTime) this.self = heap[key];
    else this.self = key === "cpu" ? sums.self.map((ns, node) => ns - waited[node]) : sums.self;
    this.total = this.withCallees(this.self);
    this.waited = key === "wall" ? this.withCallees(waited) : null;
    this.arrange();
  }

  withCallees(own) {
    const total = Float64Array.from(own);
    for (let node = total.length - 1; node > 0; node--)
      total[this.tree.parent[node]] += total[node];
    return total;
  }

  arrange() {
    const { tree, total } = this;
    const filled = new Float64Array(tree.count);
    this.left = new Float64Array(tree.count);
    this.depth = new Uint16Array(tree.count);
    /** Those that weigh something, the heaviest first, and so a parent before its children. */
    this.nodes = Uint32Array.from(total.keys()).filter((node) => !node || total[node] > 0);
    this.nodes.sort((a, b) => total[b] - total[a] || a - b);
    for (const node of this.nodes.subarray(1)) {
      const parent = tree.parent[node];
      this.left[node] = filled[node] = filled[parent];
      filled[parent] += total[node];
      this.depth[node] = this.depth[parent] + 1;
    }
  }

  fn(node) {
    return node ? this.tree.fn[node] : -1;
  }

  callees(parent) {
    return this.nodes.filter((node) => node && this.tree.parent[node] === parent);
  }

  pathTo(node) {
    const path = [];
    for (; node; node = this.tree.parent[node]) path.unshift(this.fn(node));
    return path.length ? path : null;
  }

  /** The end of as much of the path as weighs something. */
  nodeOn(path) {
    let found = 0;
    for (const node of this.nodes.subarray(1)) {
      if (this.tree.parent[node] === found && this.fn(node) === path?.[this.depth[found]])
        found = node;
    }
    return found;
  }

  /** The weight in and below the functions that stand out. */
  matched() {
    const { tree } = this;
    const isInside = new Uint8Array(tree.count);
    let sum = 0;
    for (let node = 1; node < tree.count; node++) {
      isInside[node] = isInside[tree.parent[node]] || highlight.has(tree.fn[node]);
      if (isInside[node]) sum += this.self[node];
    }
    return sum;
  }
}

class FlameGraph {
  constructor() {
    this.surface = new Surface($("#flame .scroller"), (_, w, h) => this.paint(w, h));
    this.listenToPointer();
    this.listenToKeys();
    $("#flame-reset").onclick = () => this.zoom(0);

    const metric = $("#flame-metric");
    metric.append(
      ...trace.weights.map(({ key, title }) => element("option", { value: key }, title)),
    );
    metric.hidden = trace.weights.length < 2;
    metric.onchange = () => state.set({ weight: metric.value, focus: null });
    state.on(["weight"], () => this.weigh());
    state.on(["focus"], () => this.refocus());
    figures.listeners.push(() => this.weigh());
    highlight.listeners.push(() => this.flame && this.describe());
  }

  weigh() {
    $("#flame-metric").value = state.weight;
    this.flame = new Flame(trace.weights.find(({ key }) => key === state.weight));
    this.hovered = null;
    this.refocus();
  }

  refocus() {
    const { flame } = this;
    const { left, total } = flame;
    const focus = (this.focus = this.cursor = flame.nodeOn(state.focus));
    this.inView = flame.nodes.filter(
      (node) =>
        !node ||
        (left[node] < left[focus] + total[focus] && left[node] + total[node] > left[focus]),
    );
    $("#flame-reset").disabled = !state.focus;
    if (!focus) this.surface.frame.scrollTop = 0;
    this.describe();
    this.surface.redraw();
  }

  zoom(node) {
    state.set({ focus: this.flame.pathTo(node) });
  }

  amount(value) {
    const { unit, total } = this.flame;
    const resolution = unit === "nanoseconds" ? trace.coarse_ns : 0;
    return `${formatValue(value, unit, resolution)} (${formatPercent(value, total[0])})`;
  }

  describe() {
    const { flame, cursor } = this;
    let text = formatValue(flame.total[0], flame.unit);
    if (highlight.active && cursor === this.focus)
      text = `matched: ${this.amount(flame.matched())}`;
    else if (cursor)
      text = `${functionOf(flame.fn(cursor)).label}: ${this.amount(flame.total[cursor])}`;
    $("#flame-status").textContent = $("#flame-status").title = text;
  }

  /** The left and right edges of a frame on a canvas of this width. */
  span(node, width) {
    const { left, total } = this.flame;
    const scale = width / (total[this.focus] || 1);
    const x = (left[node] - left[this.focus]) * scale;
    return [Math.max(x, 0), node ? Math.min(x + total[node] * scale, width) : width];
  }

  paint(width, height) {
    const { surface, flame } = this;
    const top = surface.frame.scrollTop;
    const least = (NARROWEST_FRAME * flame.total[this.focus]) / width;
    let deepest = flame.depth[this.cursor];
    for (const node of this.inView) {
      if (flame.total[node] < least) break;
      deepest = Math.max(deepest, flame.depth[node]);
      const y = flame.depth[node] * ROW - top;
      if (y > -ROW && y < height) this.paintFrame(node, ...this.span(node, width), y);
    }
    surface.contentHeight = (deepest + 1) * ROW;
    for (const node of [
      this.hovered,
      surface.frame.matches(":focus-visible") ? this.cursor : null,
    ]) {
      if (node !== null) surface.outline(...this.span(node, width), flame.depth[node] * ROW - top);
    }
  }

  /** The share of it that was spent waiting is hatched. */
  paintFrame(node, left, right, y) {
    const { surface, flame } = this;
    const fn = flame.fn(node);
    const waiting = flame.waited
      ? ((right - left) * flame.waited[node]) / (flame.total[node] || 1)
      : 0;
    surface.box(left, right, y, fn);
    if (waiting >= 1) surface.shade(right - waiting, right, y, ROW - 1, theme.waiting, 0.6);
    if (flame.unit === "nanoseconds" && figures.sums.functions.get(fn)?.coarseness & CALL.COARSE) {
      surface.dot(left, right - 1, y);
    }
    surface.label(left, right, y, fn, node ? functionOf(fn).label : "all");
  }

  /** The node under the pointer, or null. */
  nodeAt(event) {
    const { x, y } = this.surface.locate(event);
    const { left, total, depth } = this.flame;
    const level = Math.floor((y + this.surface.frame.scrollTop) / ROW);
    const at = left[this.focus] + (x / this.surface.width) * total[this.focus];
    return (
      this.inView.find((n) => depth[n] === level && left[n] <= at && at < left[n] + total[n]) ??
      null
    );
  }

  listenToPointer() {
    let spread = 1;
    listenToGestures(this.surface.canvas, {
      hover: (event) => this.hover(event),
      tap: (event) => {
        this.zoom(this.nodeAt(event) ?? this.focus);
        this.hover(null);
      },
      pinch: (factor, centre) => {
        spread *= factor;
        if (spread > PINCH_STEP) this.zoom(this.nodeAt(centre) ?? this.focus);
        else if (spread < 1 / PINCH_STEP) this.zoom(this.flame.tree.parent[this.focus]);
        else return;
        spread = 1;
      },
    });
  }

  listenToKeys() {
    const { frame } = this.surface;
    const beside = (step) => () => {
      const { left, depth } = this.flame;
      const level = this.inView
        .filter((node) => depth[node] === depth[this.cursor])
        .sort((a, b) => left[a] - left[b]);
      this.moveTo(level[level.indexOf(this.cursor) + step]);
    };
    listenToKeys(frame, {
      ArrowLeft: beside(-1),
      ArrowRight: beside(1),
      ArrowUp: () => this.moveTo(this.flame.tree.parent[this.cursor]),
      ArrowDown: () =>
        this.moveTo(this.flame.callees(this.cursor).find((node) => this.inView.includes(node))),
      Enter: () => this.zoom(this.cursor),
      " ": () => highlight.toggle(this.flame.fn(this.cursor)),
    });
    for (const type of ["focus", "blur"]) frame.addEventListener(type, () => this.surface.redraw());
  }

  moveTo(node) {
    this.cursor = node ?? this.cursor;
    this.surface.reveal(this.flame.depth[this.cursor] * ROW);
    this.describe();
    this.surface.redraw();
  }

  hover(event) {
    const { flame } = this;
    const node = event && this.nodeAt(event);
    if (node !== this.hovered) this.surface.redraw();
    this.hovered = node;
    this.surface.canvas.style.cursor = node === null ? "" : "pointer";
    if (node === null) {
      tooltip.hide();
      return;
    }
    const fn = node ? functionOf(flame.fn(node)) : null;
    tooltip.show(event, fn?.name ?? "all", [
      ["Total", this.amount(flame.total[node])],
      flame.waited?.[node] && ["Waiting", this.amount(flame.waited[node])],
      fn && ["Self", this.amount(flame.self[node])],
      fn && [
        "Calls",
        formatCount(flame.calls[node]) + (fn.throttled ? " (throttled: partial)" : ""),
      ],
      fn?.place && ["Where", fn.place],
    ]);
  }
}
