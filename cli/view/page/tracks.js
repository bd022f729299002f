/* The picture of the timeline: a ruler, then a track for each thread with a row for each depth. */
/* global trace, highlight, theme, firstIndex, ROW, formatCount, formatTime */
/* exported Tracks */
"use strict";

const RULER = 22;
const HEADING = 22;
const TRACK_GAP = 5;
const FOLDED_ROWS = 6;
/** Narrower slices compete for a column of pixels, which the longest wins. */
const NARROWEST_SLICE = 2;
const CROWD = 8;
/** How near the pointer must come to something thin. */
const REACH = 3;

/** The label of a ruler's tick, with as many digits as tell it from its neighbours. */
function tickLabel(ns, step, last) {
  const power = Math.min(3, Math.floor(Math.log10(Math.max(last, 1)) / 3));
  const decimals = Math.max(0, 3 * power - Math.floor(Math.log10(step)));
  return `${(ns / 1000 ** power).toFixed(decimals)} ${["ns", "µs", "ms", "s"][power]}`;
}

class Tracks {
  /** @param {Surface} surface @param {{from: number, to: number}} view the times in sight */
  constructor(surface, view) {
    this.surface = surface;
    this.view = view;
    const threads = trace.threads.filter((thread) => thread.depth || thread.marks.length);
    this.tracks = threads.map((thread) => ({ thread, open: threads.length === 1 }));
    this.severalProcesses = threads.some((thread) => thread.pid !== threads[0].pid);
    this.arrange();
  }

  arrange() {
    let top = RULER;
    for (const track of this.tracks) {
      track.top = top;
      track.depth = Math.min(track.thread.depth, track.open ? Infinity : FOLDED_ROWS);
      top += HEADING + track.depth * ROW + TRACK_GAP;
    }
    this.tops = this.tracks.map((track) => track.top);
    this.surface.contentHeight = top;
    this.surface.redraw();
  }

  setOpen(track, open) {
    track.open = open;
    this.arrange();
  }

  /** Scrolls to a depth of a thread, unfolding its track if need be, and returns the track. */
  reveal(thread, depth) {
    const track = this.tracks.find((candidate) => candidate.thread === thread);
    if (!track) return null;
    if (depth >= track.depth) this.setOpen(track, true);
    const middle = this.rowTop(track, depth) - this.surface.height / 2;
    this.surface.frame.scrollTop = Math.max(track.top - RULER, middle);
    return track;
  }

  rowTop(track, depth) {
    return track.top + HEADING + depth * ROW;
  }

  trackIndexAt(y) {
    return Math.max(0, firstIndex(this.tops, y + 0.5) - 1);
  }

  timeAt(x) {
    return this.view.from + (x / this.surface.width) * (this.view.to - this.view.from);
  }

  /** What is at a point: {track} for a heading, with `mark`, or with `row`, `depth` and `index`. */
  find({ x, y }) {
    if (y < RULER || !this.tracks.length) return null;
    y += this.surface.frame.scrollTop;
    const track = this.tracks[this.trackIndexAt(y)];
    const time = this.timeAt(x);
    const reach = this.timeAt(x + REACH) - time;
    const depth = Math.floor((y - this.rowTop(track, 0)) / ROW);
    if (depth < 0) {
      const distance = (mark) => Math.abs(mark.ns - time);
      const near = track.thread.marks.filter((mark) => distance(mark) <= 2 * reach);
      return { track, mark: near.sort((a, b) => distance(a) - distance(b))[0] };
    }
    if (depth >= track.depth) return null;
    const row = track.thread.rows[depth];
    let index = firstIndex(row.end, time);
    const ahead = index < row.length ? row.start[index] - time : Infinity;
    const behind = index > 0 ? time - row.end[index - 1] : Infinity;
    if (behind < ahead) index--;
    return Math.min(ahead, behind) <= reach ? { track, row, depth, index } : null;
  }

  /** @param {Array<?{track, depth, start, end}>} outlined */
  paint(context, width, height, outlined) {
    const { from, to } = this.view;
    const scrolled = this.surface.frame.scrollTop;
    this.scale = width / (to - from);
    this.columns = { weight: new Float64Array(width), fn: new Int32Array(width) };
    const ticks = this.ticks(width);
    context.fillStyle = theme.ground;
    for (const { x } of ticks) context.fillRect(x, 0, 1, height);

    for (let at = this.trackIndexAt(scrolled); at < this.tracks.length; at++) {
      const track = this.tracks[at];
      if (track.top - scrolled > height) break;
      this.paintHeading(context, track, track.top - scrolled, width);
      for (let depth = 0; depth < track.depth; depth++) {
        const y = this.rowTop(track, depth) - scrolled;
        if (y > 0 && y < height) this.paintRow(context, track.thread.rows[depth], y, width);
      }
    }
    for (const { track, depth, start, end } of outlined.filter(Boolean)) {
      if (depth >= track.depth) continue;
      this.surface.outline(this.x(start), this.x(end), this.rowTop(track, depth) - scrolled);
    }
    this.paintRuler(context, ticks, width);
  }

  x(time) {
    return (time - this.view.from) * this.scale;
  }

  ticks(width) {
    const { from, to } = this.view;
    const least = Math.max(1, ((to - from) * 120) / width);
    const decade = 10 ** Math.floor(Math.log10(least));
    const step = decade * [1, 2, 5, 10].find((factor) => factor * decade >= least);
    const ticks = [];
    for (let n = Math.ceil(from / step); n * step < to; n++) {
      ticks.push({ x: Math.round(this.x(n * step)), label: tickLabel(n * step, step, to) });
    }
    return ticks;
  }

  paintRuler(context, ticks, width) {
    context.fillStyle = theme.panel;
    context.fillRect(0, 0, width, RULER);
    for (const { x, label } of ticks) {
      context.fillStyle = theme.line;
      context.fillRect(x, 5, 1, RULER - 5);
      context.fillStyle = theme.faint;
      context.fillText(label, x + 5, RULER / 2 + 1);
    }
  }

  paintHeading(context, track, y, width) {
    const { thread } = track;
    const middle = y + HEADING / 2;
    context.fillStyle = theme.ground;
    context.fillRect(0, y + 1, width, HEADING - 3);

    const arrow = thread.depth <= FOLDED_ROWS ? "" : track.open ? "▾ " : "▸ ";
    const name = arrow + (thread.name || "thread");
    const facts = [
      this.severalProcesses ? `pid ${thread.pid}, tid ${thread.tid}` : `tid ${thread.tid}`,
      formatTime(thread.traced_ns),
      track.depth < thread.depth && `${formatCount(thread.depth - track.depth)} more levels`,
    ].filter(Boolean).join(" · ");
    context.font = `600 ${theme.font}`;
    context.fillStyle = theme.text;
    context.fillText(name, 6, middle);
    const factsLeft = context.measureText(name).width + 16;
    context.font = theme.font;
    context.fillStyle = theme.faint;
    context.fillText(facts, factsLeft, middle);
    this.paintMarks(context, thread.marks, y, width, factsLeft + context.measureText(facts).width);
  }

  /** A pin for each mark, and its text where that runs into nothing else. */
  paintMarks(context, marks, y, width, headingRight) {
    const bottom = y + HEADING - 1;
    let previous = -Infinity;
    marks.forEach((mark, at) => {
      const x = this.x(mark.ns);
      if (x < -4 || x > width + 4 || x - previous < 2) return;
      previous = x;
      const clear = x > headingRight + 6;
      context.fillStyle = theme.accent;
      context.beginPath();
      context.moveTo(x, bottom);
      context.lineTo(x - 4, bottom - (clear ? 12 : 5));
      context.lineTo(x + 4, bottom - (clear ? 12 : 5));
      context.fill();
      const room = Math.min(width, this.x(marks[at + 1]?.ns ?? Infinity)) - x - 14;
      if (clear && room > 50) {
        this.surface.write(mark.text, x + 7, y + HEADING / 2, room, theme.accent);
      }
    });
  }

  paintRow(context, row, y, width) {
    const { from, to } = this.view;
    const { weight, fn } = this.columns;
    const { scale } = this;
    const { start, end, length } = row;
    const highlighting = highlight.active;
    weight.fill(0);
    for (let i = firstIndex(end, from); i < length && start[i] <= to; i++) {
      const left = (start[i] - from) * scale;
      const size = (end[i] - start[i]) * scale;
      if (size >= NARROWEST_SLICE) {
        this.paintSlice(context, row, i, left, left + size, y);
        continue;
      }
      const claim = size + (highlighting && highlight.has(row.fn[i]) ? NARROWEST_SLICE : 1e-9);
      const last = Math.min(width - 1, Math.floor(left + Math.max(0, size - 0.5)));
      for (let column = Math.max(0, Math.floor(left)); column <= last; column++) {
        if (claim <= weight[column]) continue;
        weight[column] = claim;
        fn[column] = row.fn[i];
      }
      // In a crowded column any slice will do, unless one of them may have been searched for.
      const columnEnd = from + (last + 1) / scale;
      if (!highlighting && i + CROWD < length && end[i + CROWD] < columnEnd) {
        i = firstIndex(end, columnEnd) - 1;
      }
    }
    for (let left = 0, right = 1; left < width; left = right++) {
      if (!weight[left]) continue;
      while (right < width && weight[right] && fn[right] === fn[left]) right++;
      context.fillStyle = theme.fill(fn[left]);
      context.fillRect(left, y, right - left, ROW - 1);
    }
  }

  paintSlice(context, row, index, left, right, y) {
    const { label } = trace.functions[row.fn[index]];
    const calls = row.calls[index];
    const merged = calls > 1 && right - left >= 8;
    const text = merged ? `${formatCount(calls)} calls: ${label}, …` : label;
    context.globalAlpha = merged ? 0.6 : 1;
    this.surface.box(left, right, y, row.fn[index], text);
    context.globalAlpha = 1;
  }
}
