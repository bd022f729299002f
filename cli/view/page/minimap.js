/* The map of the whole run: how busy it was, its incidents, and what the timeline has in sight. */
/* global trace, wholeRun, source, state, $, theme, Surface */
/* exported Minimap */
"use strict";

class Minimap {
  /** @param {Timeline} timeline */
  constructor(timeline) {
    this.timeline = timeline;
    this.surface = new Surface($("#minimap"), (...canvas) => this.paint(...canvas));
    state.on(["zoom", "window"], () => this.surface.redraw());
    this.listen();
  }

  /** Dragging across the map chooses a window; a click moves the window there. */
  listen() {
    const { surface, timeline } = this;
    const { canvas } = surface;
    const { from, to } = wholeRun;
    const timeAt = (event) => from + (surface.locate(event).x / surface.width) * (to - from);
    canvas.addEventListener("pointerdown", (down) => {
      const anchor = timeAt(down);
      canvas.setPointerCapture(down.pointerId);
      timeline.choose(anchor - timeline.span / 2, timeline.span);
      canvas.onpointermove = (event) => {
        if (Math.abs(event.clientX - down.clientX) < 3) return;
        const time = Math.min(Math.max(timeAt(event), from), to);
        timeline.choose(Math.min(anchor, time), Math.abs(time - anchor));
      };
    });
    canvas.addEventListener("lostpointercapture", () => (canvas.onpointermove = null));
  }

  /** How many calls began in each of `count` equal parts of the run. */
  measureActivity(count) {
    const activity = new Float64Array(count);
    const scale = count / (wholeRun.to - wholeRun.from);
    for (const row of Array.from(source.whole.tracks.values()).flatMap((track) => track.rows)) {
      for (let i = 0; i < row.length; i++) {
        activity[Math.floor((row.start[i] - wholeRun.from) * scale)] += row.calls[i];
      }
    }
    return activity;
  }

  paint(context, width, height) {
    const { surface } = this;
    const bars = Math.ceil(width / 3);
    if (this.activity?.length !== bars) this.activity = this.measureActivity(bars);
    const peak = Math.max(1, ...this.activity);
    const edges = (from, to) => {
      const x = (time) => ((time - wholeRun.from) / (wholeRun.to - wholeRun.from)) * width;
      const left = Math.min(x(from), width - 2);
      return [left, Math.max(x(to), left + 2)];
    };
    const [left, right] = edges(this.timeline.view.from, this.timeline.view.to);
    surface.shade(0, width, 0, height, theme.ground);
    if (state.window)
      surface.shade(...edges(state.window.from, state.window.to), 0, height, theme.accent, 0.15);
    this.activity.forEach((calls, bar) => {
      const size = Math.ceil(Math.sqrt(calls / peak) * (height - 5));
      const inView = 3 * bar + 2 >= left && 3 * bar <= right;
      surface.shade(
        3 * bar,
        3 * bar + 2,
        height - size,
        size,
        inView ? theme.accent : theme.faint,
        inView ? 0.6 : 0.3,
      );
    });
    for (const { start, end } of trace.incidents)
      surface.shade(...edges(start, end), 0, 3, theme.text);
    context.strokeStyle = theme.accent;
    if (right - left < width) context.strokeRect(left, 0.5, right - left, height - 1);
  }
}
