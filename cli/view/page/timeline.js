/* Moving about in the timeline: panning, zooming, hovering, marks, and the map of the whole run. */
/* global trace, $, element, highlight, theme, tooltip, Surface, Tracks, ROW */
/* global formatCount, formatTime */
/* exported Timeline */
"use strict";

const SHORTEST_VIEW_NS = 20;
const LISTED_MARKS = 500;

class Timeline {
  constructor() {
    this.whole = { from: trace.from_ns, to: Math.max(trace.to_ns, trace.from_ns + SHORTEST_VIEW_NS) };
    this.view = { ...this.whole };
    this.surface = new Surface($("#timeline .scroller"), (...canvas) =>
      this.tracks.paint(...canvas, [this.pinned, this.hovered]),
    );
    this.minimap = new Surface($("#minimap"), (...canvas) => this.paintMinimap(...canvas));
    this.tracks = new Tracks(this.surface, this.view);
    this.listenToPointer();
    this.listenToKeys();
    this.listenToMinimap();
    this.listMarks();
    $("#timeline-reset").onclick = () => this.reset();
    if (trace.merged_calls) {
      const note = $("#timeline-merged");
      note.textContent = `calls under ${formatTime(trace.resolution_ns)} are merged`;
      note.title = `${formatCount(trace.merged_calls)} calls are drawn merged with their ` +
        "neighbours. The table and the flame graph count every call. To see them one by one, " +
        "run luge view on a shorter window, with --from and --to.";
    }
    this.reset();
  }

  get span() {
    return this.view.to - this.view.from;
  }

  reset() {
    this.pinned = null;
    this.show(this.whole.from, Infinity);
  }

  /** Shows `span` nanoseconds from `from`, or the nearest to that inside the run. */
  show(from, span) {
    const { whole, view } = this;
    span = Math.min(Math.max(span, SHORTEST_VIEW_NS), whole.to - whole.from);
    view.from = Math.min(Math.max(from, whole.from), whole.to - span);
    view.to = view.from + span;
    const all = span === whole.to - whole.from;
    $("#timeline-range").textContent = formatTime(span) + (all ? "" : ` from ${formatTime(view.from)}`);
    $("#timeline-reset").disabled = all;
    this.surface.redraw();
    this.minimap.redraw();
  }

  /** Scales the span by `factor`, keeping in place the time at this fraction of the width. */
  zoom(factor, fraction) {
    const span = Math.max(this.span * factor, SHORTEST_VIEW_NS);
    this.show(this.view.from + (this.span - span) * fraction, span);
  }

  pan(pixels) {
    this.show(this.view.from + (pixels * this.span) / this.surface.width, this.span);
  }

  fit(start, end) {
    const span = Math.max((end - start) * 1.2, SHORTEST_VIEW_NS);
    this.show((start + end - span) / 2, span);
  }

  showSlowest(fn) {
    const [thread, depth, start, end] = fn.slowest;
    const track = this.tracks.reveal(trace.threads[thread], depth);
    this.pinned = track && { track, depth, start, end };
    this.fit(start, end);
  }

  listMarks() {
    const list = $("#timeline-marks");
    const marks = trace.marks.slice(0, LISTED_MARKS);
    const total = formatCount(trace.marks.length);
    list.hidden = !marks.length;
    list.append(
      element("option", {}, marks.length < trace.marks.length ? `First marks of ${total}` : `Marks (${total})`),
      ...marks.map((mark) => element("option", {}, `${formatTime(mark.ns)}: ${mark.text.slice(0, 80)}`)),
    );
    list.onchange = () => {
      const mark = marks[list.selectedIndex - 1];
      if (!mark) return;
      const span = Math.min(this.span, (this.whole.to - this.whole.from) / 20);
      this.tracks.reveal(trace.threads[mark.thread], 0);
      this.show(mark.ns - span / 2, span);
      list.selectedIndex = 0;
    };
  }

  listenToPointer() {
    const { canvas, frame } = this.surface;
    const find = (event) => this.tracks.find(this.surface.locate(event));
    let drag = null;
    canvas.addEventListener("pointerdown", (event) => {
      if (event.button) return;
      drag = { x: event.clientX, y: event.clientY, moved: false };
      canvas.setPointerCapture(event.pointerId);
    });
    canvas.addEventListener("pointermove", (event) => {
      if (!drag) {
        this.hover(event, find(event));
        return;
      }
      const dx = drag.x - event.clientX;
      const dy = drag.y - event.clientY;
      if (!drag.moved && Math.hypot(dx, dy) < 4) return;
      drag = { x: event.clientX, y: event.clientY, moved: true };
      this.hover(event, null);
      canvas.style.cursor = "grabbing";
      frame.scrollTop += dy;
      this.pan(dx);
    });
    canvas.addEventListener("pointerup", (event) => {
      if (drag && !drag.moved) this.click(find(event));
      drag = null;
    });
    canvas.addEventListener("pointercancel", () => (drag = null));
    canvas.addEventListener("pointerleave", (event) => this.hover(event, null));
    canvas.addEventListener("dblclick", (event) => {
      const { row, index } = find(event) ?? {};
      if (row) this.fit(row.start[index], row.end[index]);
    });
    canvas.addEventListener("wheel", (event) => {
      event.preventDefault();
      const unit = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : ROW;
      const [dx, dy] = [event.deltaX * unit, event.deltaY * unit];
      // A pinch on a touchpad comes as a small turn of the wheel with Ctrl held.
      const speed = event.ctrlKey ? 0.01 : 0.003;
      if (event.shiftKey) frame.scrollTop += dx + dy;
      else if (Math.abs(dx) > Math.abs(dy)) this.pan(dx);
      else this.zoom(Math.exp(dy * speed), this.surface.locate(event).x / this.surface.width);
      this.hover(event, null);
    }, { passive: false });
  }

  listenToKeys() {
    const actions = [
      [["w", "+", "="], () => this.zoom(0.7, 0.5)],
      [["s", "-"], () => this.zoom(1 / 0.7, 0.5)],
      [["a", "ArrowLeft"], () => this.pan(-this.surface.width / 8)],
      [["d", "ArrowRight"], () => this.pan(this.surface.width / 8)],
      [["0"], () => this.reset()],
    ];
    document.addEventListener("keydown", (event) => {
      if (event.ctrlKey || event.metaKey || event.altKey || !this.surface.width) return;
      if (event.target.matches("input, select")) return;
      actions.find(([keys]) => keys.includes(event.key))?.[1]();
    });
  }

  /** Dragging across the map chooses a window; a click moves the window there. */
  listenToMinimap() {
    const { canvas } = this.minimap;
    const { from, to } = this.whole;
    const timeAt = (event) => from + (this.minimap.locate(event).x / this.minimap.width) * (to - from);
    canvas.addEventListener("pointerdown", (down) => {
      const anchor = timeAt(down);
      canvas.setPointerCapture(down.pointerId);
      this.show(anchor - this.span / 2, this.span);
      canvas.onpointermove = (event) => {
        if (Math.abs(event.clientX - down.clientX) < 3) return;
        const time = Math.min(Math.max(timeAt(event), from), to);
        this.show(Math.min(anchor, time), Math.abs(time - anchor));
      };
    });
    canvas.addEventListener("lostpointercapture", () => (canvas.onpointermove = null));
  }

  click(found) {
    if (found && !found.row && !found.mark) this.tracks.setOpen(found.track, !found.track.open);
    else if (!found && highlight.selected >= 0) highlight.toggle(-1);
  }

  hover(event, found) {
    const { track, mark, row, depth, index } = found ?? {};
    const hovered = row && { track, depth, start: row.start[index], end: row.end[index] };
    if (["track", "depth", "start"].some((key) => hovered?.[key] !== this.hovered?.[key])) {
      this.surface.redraw();
    }
    this.hovered = hovered;
    this.surface.canvas.style.cursor = found && !row && !mark ? "pointer" : "";
    if (!row && !mark) {
      tooltip.hide();
      return;
    }
    const thread = ["Thread", `${track.thread.name} (${track.thread.tid})`];
    const at = (ns) => `${formatCount(ns)} ns`;
    if (mark) {
      tooltip.show(event, mark.text, [["Mark at", at(mark.ns)], thread]);
      return;
    }
    const fn = trace.functions[row.fn[index]];
    const calls = row.calls[index];
    const resolution = fn.coarse ? trace.coarse_ns : 0;
    const duration = formatTime(hovered.end - hovered.start, resolution);
    const values = calls === 1 && track.thread.values.get(`${depth} ${hovered.start}`);
    tooltip.show(event, calls > 1 ? `${formatCount(calls)} short calls, merged` : fn.name, [
      calls > 1 && ["Mostly", fn.label],
      values && ["Values", values],
      ["Duration", duration + (row.unfinished[index] ? " (unfinished)" : "")],
      ["Start", resolution ? formatTime(hovered.start, resolution) : at(hovered.start)],
      thread,
      calls === 1 && fn.place && ["Where", fn.place],
    ]);
  }

  /** How many calls began in each of `width` equal parts of the run. */
  measureActivity(width) {
    const activity = new Float64Array(width);
    const scale = width / (this.whole.to - this.whole.from);
    for (const row of trace.threads.flatMap((thread) => thread.rows)) {
      for (let i = 0; i < row.length; i++) {
        activity[Math.floor((row.start[i] - this.whole.from) * scale)] += row.calls[i];
      }
    }
    return activity;
  }

  paintMinimap(context, width, height) {
    const bars = Math.ceil(width / 3);
    if (this.activity?.length !== bars) this.activity = this.measureActivity(bars);
    const peak = Math.max(1, ...this.activity);
    const x = (time) => ((time - this.whole.from) / (this.whole.to - this.whole.from)) * width;
    const left = Math.min(x(this.view.from), width - 2);
    const right = Math.max(x(this.view.to), left + 2);
    context.fillStyle = theme.ground;
    context.fillRect(0, 0, width, height);
    this.activity.forEach((calls, bar) => {
      const size = Math.ceil(Math.sqrt(calls / peak) * (height - 3));
      const inView = 3 * bar + 2 >= left && 3 * bar <= right;
      context.fillStyle = inView ? theme.accent : theme.faint;
      context.globalAlpha = inView ? 0.6 : 0.3;
      context.fillRect(3 * bar, height - size, 2, size);
    });
    context.globalAlpha = 1;
    context.strokeStyle = theme.accent;
    if (right - left < width) context.strokeRect(left, 0.5, right - left, height - 1);
  }
}
