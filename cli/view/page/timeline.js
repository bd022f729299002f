/* Moving about in the timeline: panning, zooming, hovering and pinning. */
/* global trace, wholeRun, source, state, latest, work, $, element, highlight, tooltip, Surface */
/* global Tracks, ROW, listenToGestures, listenToKeys, describeSlice, threadName */
/* global formatCount, formatTime, inWholeNs */
/* exported Timeline */
"use strict";

const SHORTEST_VIEW_NS = 20;

function longestOf(slices) {
  return slices.reduce((best, slice) => (slice.duration > best.duration ? slice : best));
}

class Timeline {
  constructor() {
    this.view = { ...wholeRun };
    this.surface = new Surface($("#timeline .scroller"), (...canvas) =>
      this.tracks.paint(...canvas, [state.pin, this.hovered]),
    );
    this.tracks = new Tracks(this.surface, this.view);
    this.refine = latest(() => this.fetchExcerpt());
    this.listenToPointer();
    this.listenToKeys();
    this.showLegend();
    state.on(["zoom"], () => this.follow());
    state.on(["pin"], () => {
      if (state.pin) this.tracks.reveal(state.pin);
      this.surface.redraw();
    });
    new ResizeObserver(this.refine).observe(this.surface.frame);
  }

  get span() {
    return this.view.to - this.view.from;
  }

  showLegend() {
    const tracks = Array.from(source.whole.tracks.values());
    const entries = [
      ["blocked", "blocked", tracks.some((track) => track.blocked.length)],
      ["preempted", "preempted", tracks.some((track) => track.preempted.length)],
      ["dotted", "coarse times", trace.coarse_ns],
      ["missing", "no history", trace.threads.some((thread) => thread.gaps.length)],
    ];
    for (const [className, text, occurs] of entries) {
      if (occurs) $("#legend").append(element("span", { className }, text));
    }
  }

  follow() {
    const { view, tracks } = this;
    Object.assign(view, state.zoom ?? wholeRun);
    const { from, to } = inWholeNs(view);
    $("#timeline-range").textContent =
      formatTime(to - from) + (state.zoom ? ` from ${formatTime(from)}` : "");
    // Until the server answers, the whole run stands in for an excerpt that is mostly out of sight.
    const overlap = Math.min(view.to, tracks.excerpt.to) - Math.max(view.from, tracks.excerpt.from);
    if (overlap < this.span / 4) tracks.excerpt = source.whole;
    this.refine();
    tracks.arrange();
  }

  async fetchExcerpt() {
    const { view, tracks, span } = this;
    if (!this.surface.width) return;
    const range = { from: view.from - span / 8, to: view.to + span / 8 };
    tracks.excerpt = state.zoom
      ? await source.excerpt(range, 1.25 * this.surface.width)
      : source.whole;
    const note = $("#timeline-merged");
    const isVisible =
      !trace.is_served || tracks.excerpt.resolution > (2 * span) / this.surface.width;
    note.textContent =
      isVisible && tracks.excerpt.mergesIn(view)
        ? `calls under ${formatTime(tracks.excerpt.resolution)} are merged`
        : "";
    note.title = trace.is_served
      ? "Zoom in to see them one by one."
      : "Closer look gives the command that shows each.";
    this.surface.redraw();
  }

  /** `span` nanoseconds from `from`, or the nearest to that inside the run; null if that is all. */
  rangeOf(from, span) {
    span = Math.max(span, SHORTEST_VIEW_NS);
    if (span >= wholeRun.to - wholeRun.from) return null;
    from = Math.min(Math.max(from, wholeRun.from), wholeRun.to - span);
    return { from, to: from + span };
  }

  /** Shows a stretch that the user has chosen, which the other panels then follow. */
  choose(from, span) {
    const zoom = this.rangeOf(from, span);
    state.set(state.locked ? { zoom } : { zoom, window: zoom && inWholeNs(zoom) });
  }

  reset() {
    state.set({ zoom: null, window: null, locked: false }, true);
  }

  /** Scales the span by `factor`, keeping in place the time at this fraction of the width. */
  zoom(factor, fraction) {
    const span = Math.max(this.span * factor, SHORTEST_VIEW_NS);
    this.choose(this.view.from + (this.span - span) * fraction, span);
  }

  pan(pixels) {
    if (pixels) this.choose(this.view.from + (pixels * this.span) / this.surface.width, this.span);
  }

  around({ start, end }) {
    const span = Math.max((end - start) * 1.2, SHORTEST_VIEW_NS);
    return this.rangeOf((start + end - span) / 2, span);
  }

  /** Makes a call, or any stretch, the window. */
  fit({ start, end }) {
    const from = Math.max(start, wholeRun.from);
    state.set(
      {
        zoom: this.around({ start, end }),
        window: { from, to: Math.max(Math.min(end, wholeRun.to), from + 1) },
      },
      true,
    );
  }

  pin({ thread, depth, start, end, fn, rank = 0 }) {
    state.set({ pin: { thread, depth, start, end, fn, rank } });
  }

  /** Brings the timeline into sight. */
  open() {
    if (state.view !== "overview") state.set({ view: "timeline" });
    $("#timeline").scrollIntoView({ block: "nearest" });
  }

  /** Goes to a call and pins it. The window stays, and so do the figures that led here. */
  async visit(place) {
    if (!(place.depth < trace.threadsById.get(place.thread)?.depth)) {
      throw new Error(
        "The timeline leaves out that call's thread or depth. luge view has room for more threads " +
          `in a shorter window: --from ${place.start}ns --to ${place.end + 1}ns`,
      );
    }
    // The figures of a window have its calls cut to it.
    const slice = (await source.excerpt({ from: place.start, to: place.end }, 2000)).sliceAt(place);
    const call = slice?.calls === 1 ? slice : place;
    this.open();
    state.set({ zoom: this.around(call) }, true);
    this.pin(call);
    this.tracks.reveal(call, true);
  }

  listenToPointer() {
    const { surface } = this;
    const { canvas, frame } = surface;
    const find = (event) => (event ? this.tracks.find(surface.locate(event)) : {});
    listenToGestures(canvas, {
      hover: (event) => this.hover(event, find(event)),
      tap: (event) => this.tap(find(event)),
      doubleTap: (event) => find(event).slice && this.fit(find(event).slice),
      drag: (dx, dy) => {
        frame.scrollTop += dy;
        this.pan(dx);
      },
      pinch: (factor, centre) => this.zoom(1 / factor, surface.locate(centre).x / surface.width),
    });
    canvas.addEventListener(
      "wheel",
      (event) => {
        event.preventDefault();
        const unit = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : ROW;
        const [dx, dy] = [event.deltaX * unit, event.deltaY * unit];
        // A pinch on a touchpad comes as a small turn of the wheel with Ctrl held.
        const speed = event.ctrlKey ? 0.01 : 0.003;
        if (event.shiftKey) frame.scrollTop += dx + dy;
        else if (Math.abs(dx) > Math.abs(dy)) this.pan(dx);
        else this.zoom(Math.exp(dy * speed), surface.locate(event).x / surface.width);
        this.hover(event, {});
      },
      { passive: false },
    );
  }

  listenToKeys() {
    const zoom = (factor) => () => this.zoom(factor, this.pinnedFraction());
    const pan = (way) => () => this.pan((way * this.surface.width) / 8);
    const pinned = (action) => () => (state.pin ? action(state.pin) : false);
    const step = (choose) => () => void work.run(() => this.step(choose));
    const anywhere = {
      w: zoom(0.7),
      "+": zoom(0.7),
      "=": zoom(0.7),
      s: zoom(1 / 0.7),
      "-": zoom(1 / 0.7),
      a: pan(-1),
      d: pan(1),
      0: () => this.reset(),
    };
    listenToKeys(
      document,
      Object.fromEntries(
        Object.entries(anywhere).map(([key, action]) => [
          key,
          () => this.surface.width > 0 && action(),
        ]),
      ),
    );
    listenToKeys(
      document,
      Object.fromEntries(
        [
          ["ArrowLeft", -1],
          ["ArrowRight", 1],
        ].map(([key, way]) => [
          key,
          (event) => event.target === document.body && this.surface.width > 0 && pan(way)(),
        ]),
      ),
    );
    listenToKeys(this.surface.frame, {
      ArrowLeft: () => (state.pin ? step((_, slice) => this.neighbour(slice, -1)) : pan(-1))(),
      ArrowRight: () => (state.pin ? step((_, slice) => this.neighbour(slice, 1)) : pan(1))(),
      ArrowUp: step((excerpt, slice) => slice && excerpt.callerOf(slice)),
      ArrowDown: step((excerpt, slice) =>
        slice ? excerpt.longestCalleeOf(slice) : this.inThreadBeside(1),
      ),
      "[": step(() => this.inThreadBeside(-1)),
      "]": step(() => this.inThreadBeside(1)),
      Enter: pinned((pin) => this.fit(pin)),
      " ": pinned((pin) => highlight.toggle(pin.fn)),
      o: pinned((pin) => this.tap({ track: this.tracks.trackOf(pin.thread), isHeading: true })),
    });
  }

  /** Where across the width the keys zoom: at the pinned call if it is in sight. */
  pinnedFraction() {
    const fraction = state.pin
      ? ((state.pin.start + state.pin.end) / 2 - this.view.from) / this.span
      : 0.5;
    return fraction >= 0 && fraction <= 1 ? fraction : 0.5;
  }

  /** Pins the slice that `choose` leads to from the pinned one, and pans to it. */
  async step(choose) {
    const { pin } = state;
    const excerpt = pin
      ? await source.excerpt({ from: pin.start, to: pin.end }, 2000)
      : this.tracks.excerpt;
    const chosen = await choose(excerpt, pin && excerpt.sliceAt(pin));
    if (!chosen) return;
    const next = await source.single(chosen, longestOf);
    if (next.end < this.view.from || next.start > this.view.to) {
      state.set({ zoom: this.rangeOf((next.start + next.end - this.span) / 2, this.span) });
    }
    this.pin(next);
  }

  /** The next slice at the same depth. A server is asked for wider and wider stretches. */
  async neighbour(slice, way) {
    for (let reach = Math.max(slice?.end - slice?.start, SHORTEST_VIEW_NS); slice; reach *= 8) {
      const edge = way > 0 ? slice.end : slice.start;
      const excerpt = await source.excerpt({ from: edge - reach, to: edge + reach }, 16384);
      const next = excerpt.slice(slice.thread, slice.depth, excerpt.sliceAt(slice)?.index + way);
      if (next) return source.single(next, (parts) => parts.at(way > 0 ? 0 : -1));
      if (reach > wholeRun.to - wholeRun.from) break;
    }
    return null;
  }

  /** An outermost call in the next thread that has one in sight; with no pin, in the first. */
  inThreadBeside(way) {
    const { tracks, excerpt } = this.tracks;
    const time = this.view.from + this.pinnedFraction() * this.span;
    for (
      let at = state.pin ? tracks.indexOf(this.tracks.trackOf(state.pin.thread)) + way : 0;
      tracks[at];
      at += state.pin ? way : 1
    ) {
      const slice = excerpt.sliceNear(tracks[at].thread.id, 0, time);
      if (slice && slice.end >= this.view.from && slice.start <= this.view.to) return slice;
    }
    return null;
  }

  tap({ track, isHeading, slice, mark }) {
    if (isHeading) this.tracks.setOpen(track, !track.open);
    else if (slice) work.run(async () => this.pin(await source.single(slice, longestOf)));
    else if (!mark) state.set({ pin: null, selected: null, lengths: null });
  }

  hover(event, { track, isHeading, mark, slice, gap }) {
    if (["thread", "depth", "start"].some((key) => slice?.[key] !== this.hovered?.[key]))
      this.surface.redraw();
    this.hovered = slice;
    this.surface.canvas.style.cursor = isHeading ? "pointer" : "";
    const thread = track && ["Thread", threadName(track.thread)];
    if (slice) {
      tooltip.show(event, ...describeSlice(this.tracks.excerpt, slice));
    } else if (mark) {
      tooltip.show(event, mark.text, [["Mark at", `${formatCount(mark.ns)} ns`], thread]);
    } else if (gap) {
      tooltip.show(event, "No history", [
        ["Why", "it was overwritten or not recorded; the thread may have been busy"],
        ["Length", formatTime(gap.end - gap.start)],
        thread,
      ]);
    } else {
      tooltip.hide();
    }
  }
}
