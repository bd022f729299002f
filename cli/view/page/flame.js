/* The flame graph: callers above callees, and the heaviest callee on the left. */
/* global trace, $, element, highlight, tooltip, Surface, ROW */
/* global formatCount, formatPercent, formatValue */
/* exported FlameGraph */
"use strict";

const NARROWEST_FRAME = 0.3;

class FlameGraph {
  constructor() {
    this.surface = new Surface($("#flame .scroller"), (_, w, h) => this.paint(w, h));
    const { canvas } = this.surface;
    canvas.addEventListener("pointermove", (event) => this.hover(event));
    canvas.addEventListener("pointerleave", () => this.hover(null));
    canvas.addEventListener("click", (event) => {
      this.zoom(this.frameAt(event) ?? this.focus);
      this.hover(null);
    });
    $("#flame-reset").onclick = () => this.reset();

    const metric = $("#flame-metric");
    metric.append(...trace.flames.map((flame) => element("option", {}, flame.title)));
    metric.hidden = trace.flames.length < 2;
    metric.onchange = () => this.show(trace.flames[metric.selectedIndex]);
    metric.selectedIndex = trace.first_flame;
    metric.onchange();
    highlight.listeners.push(() => this.describe());
  }

  show(flame) {
    this.flame = flame;
    const note = $("#flame-pruned");
    note.textContent = flame.left_out ? "smallest paths left out" : "";
    note.title = `${formatCount(flame.left_out)} call paths are too small or too deep to draw. ` +
      "Their callers' widths include them.";
    this.reset();
  }

  reset() {
    this.zoom(this.flame.frames[0]);
    this.surface.frame.scrollTop = 0;
  }

  zoom(focus) {
    this.focus = focus;
    const right = focus.left + focus.total;
    this.inView = this.flame.frames.filter(
      (frame) => frame.left < right && frame.left + frame.total > focus.left,
    );
    $("#flame-reset").disabled = !focus.parent;
    this.describe();
    this.surface.redraw();
  }

  amount(value) {
    const resolution = this.flame.unit === "nanoseconds" ? trace.coarse_ns : 0;
    return `${formatValue(value, this.flame.unit, resolution)} (${formatPercent(value, this.flame.total)})`;
  }

  describe() {
    let text = formatValue(this.flame.total, this.flame.unit);
    if (highlight.active) {
      // A match inside a match is counted already.
      let matched = 0;
      let covered = 0;
      for (const frame of this.flame.frames) {
        if (!frame.parent || frame.left < covered || !highlight.has(frame.fn)) continue;
        matched += frame.total;
        covered = frame.left + frame.total;
      }
      text = `matched: ${this.amount(matched)}`;
    } else if (this.focus.parent) {
      text = `${trace.functions[this.focus.fn].label}: ${this.amount(this.focus.total)}`;
    }
    $("#flame-status").textContent = text;
  }

  /** The left and right edges of a frame on a canvas of this width. */
  span(frame, width) {
    const scale = width / this.focus.total;
    const left = (frame.left - this.focus.left) * scale;
    return [Math.max(left, 0), Math.min(left + frame.total * scale, width)];
  }

  paint(width, height) {
    const { surface } = this;
    const top = surface.frame.scrollTop;
    const least = (NARROWEST_FRAME * this.focus.total) / width;
    let deepest = 0;
    for (const frame of this.inView) {
      if (frame.total < least) continue;
      deepest = Math.max(deepest, frame.depth);
      const y = frame.depth * ROW - top;
      if (y < -ROW || y > height) continue;
      const label = frame.parent ? trace.functions[frame.fn].label : "all";
      surface.box(...this.span(frame, width), y, frame.fn, label);
    }
    surface.contentHeight = (deepest + 1) * ROW;
    if (this.hovered) {
      surface.outline(...this.span(this.hovered, width), this.hovered.depth * ROW - top);
    }
  }

  frameAt(event) {
    const { x, y } = this.surface.locate(event);
    const depth = Math.floor((y + this.surface.frame.scrollTop) / ROW);
    const at = this.focus.left + (x / this.surface.width) * this.focus.total;
    return this.inView.find((f) => f.depth === depth && f.left <= at && at < f.left + f.total);
  }

  hover(event) {
    const frame = event && this.frameAt(event);
    if (frame !== this.hovered) this.surface.redraw();
    this.hovered = frame;
    this.surface.canvas.style.cursor = frame ? "pointer" : "";
    if (!frame) {
      tooltip.hide();
      return;
    }
    const fn = trace.functions[frame.fn];
    tooltip.show(event, fn?.name ?? "all", [
      ["Total", this.amount(frame.total)],
      fn && ["Self", this.amount(frame.self)],
      fn && ["Calls", formatCount(frame.calls) + (fn.throttled ? " (throttled: partial)" : "")],
      fn?.place && ["Where", fn.place],
    ]);
  }
}
