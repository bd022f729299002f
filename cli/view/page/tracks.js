/* The picture of the timeline: a ruler, then a track for each thread with a row for each depth. */
/* global trace, CALL, functionOf, source, highlight, theme, firstIndex, ROW */
/* global formatCount, formatTime */
/* exported Tracks */
"use strict";

const RULER = 22;
const HEADING = 22;
/** The lowest part of the heading, which shows when the thread waited. */
const STRIP = 4;
const TRACK_GAP = 5;
const FOLDED_ROWS = 6;
/** Among more threads than this, those whose life is out of sight take no room. */
const MANY_THREADS = 16;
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

/** For each slice of a row, a function in it that stands out, or -1. */
function matchesIn(row) {
  if (row.matchesFor !== highlight.chosen) {
    row.matchesFor = highlight.chosen;
    row.matches = new Int32Array(row.length);
    for (let i = 0; i < row.length; i++) {
      let fn = row.fn[i];
      for (let at = row.memberAt[i]; !highlight.has(fn) && at < row.memberAt[i + 1]; at++)
        fn = row.members[at];
      row.matches[i] = highlight.has(fn) ? fn : -1;
    }
  }
  return row.matches;
}

class Tracks {
  /** @param {Surface} surface @param {{from: number, to: number}} view the times in sight */
  constructor(surface, view) {
    this.surface = surface;
    this.view = view;
    /** The finest that there is of the times in sight. */
    this.excerpt = source.whole;
    const { threads } = trace;
    this.tracks = threads.map((thread) => ({ thread, open: threads.length === 1 }));
    this.severalProcesses = threads.some((thread) => thread.pid !== threads[0].pid);
    this.arrange();
    highlight.listeners.push(() => this.arrange());
  }

  /** While functions stand out, a folded track has one more row, for those in its hidden levels. */
  arrange() {
    let top = RULER;
    for (const track of this.tracks) {
      track.top = top;
      track.depth = Math.min(track.thread.depth, track.open ? Infinity : FOLDED_ROWS);
      track.rows = track.depth + (highlight.active && track.depth < track.thread.depth);
      track.isHidden = this.tracks.length > MANY_THREADS && !this.isAlive(track.thread);
      top += track.isHidden ? 0 : HEADING + track.rows * ROW + TRACK_GAP;
    }
    this.tops = this.tracks.map((track) => track.top);
    this.surface.contentHeight = top;
    this.surface.redraw();
  }

  /** Whether some of its calls, marks or gaps lie on either side of some time in sight. */
  isAlive({ id, gaps }) {
    const {
      rows: [calls],
      marks,
    } = source.whole.track(id);
    const starts = [calls?.start[0], marks[0]?.ns, gaps[0]?.start];
    const ends = [calls?.end.at(-1), marks.at(-1)?.ns, gaps.at(-1)?.end];
    return starts.some((ns) => ns <= this.view.to) && ends.some((ns) => ns >= this.view.from);
  }

  /** @param {number} thread its id */
  trackOf(thread) {
    return this.tracks.find((track) => track.thread.id === thread);
  }

  setOpen(track, open) {
    track.open = open;
    this.arrange();
  }

  /** Scrolls to a depth of a thread, unfolding its track if need be. */
  reveal({ thread, depth }, withCallees = false) {
    const track = this.trackOf(thread);
    if (!track) return;
    if (depth >= track.depth || (withCallees && !track.open)) this.setOpen(track, true);
    const y = this.rowTop(track, depth);
    if (withCallees)
      this.surface.frame.scrollTop = Math.max(track.top - RULER, y - this.surface.height / 2);
    else this.surface.reveal(y, RULER + HEADING);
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

  /** What is at a point of a track: its heading (`isHeading`), or a `mark`, `slice` or `gap`. */
  find({ x, y }) {
    if (y < RULER || !this.tracks.length) return {};
    y += this.surface.frame.scrollTop;
    const track = this.tracks[this.trackIndexAt(y)];
    if (track.isHidden) return {};
    const { id, gaps } = track.thread;
    const time = this.timeAt(x);
    const reach = this.timeAt(x + REACH) - time;
    const depth = Math.floor((y - this.rowTop(track, 0)) / ROW);
    if (depth < 0) {
      const distance = (mark) => Math.abs(mark.ns - time);
      const near = this.excerpt.track(id).marks.filter((mark) => distance(mark) <= 2 * reach);
      return {
        track,
        isHeading: !near.length,
        mark: near.sort((a, b) => distance(a) - distance(b))[0],
      };
    }
    if (depth >= track.depth) return { track, isHeading: depth < track.rows };
    const slice = this.excerpt.sliceNear(id, depth, time);
    return {
      track,
      slice: slice && Math.max(slice.start - time, time - slice.end) <= reach ? slice : null,
      gap: gaps.find(({ start, end }) => start <= time && time <= end),
    };
  }

  /** @param {Array<?{thread, depth, start, end}>} outlined */
  paint(context, width, height, outlined) {
    const { from, to } = this.view;
    const scrolled = this.surface.frame.scrollTop;
    this.scale = width / (to - from);
    this.columns = {
      weight: new Float64Array(width),
      fn: new Int32Array(width),
      coarse: new Uint8Array(width),
    };
    const ticks = this.ticks(width);
    context.fillStyle = theme.ground;
    for (const { x } of ticks) context.fillRect(x, 0, 1, height);

    for (let at = this.trackIndexAt(scrolled); at < this.tracks.length; at++) {
      const track = this.tracks[at];
      if (track.top - scrolled > height) break;
      if (!track.isHidden) this.paintTrack(context, track, scrolled, width, height);
    }
    for (const { thread, depth, start, end } of outlined.filter(Boolean)) {
      const track = this.trackOf(thread);
      if (!track.isHidden && depth < track.depth)
        this.surface.outline(this.x(start), this.x(end), this.rowTop(track, depth) - scrolled);
    }
    this.paintRuler(context, ticks, width);
  }

  paintTrack(context, track, scrolled, width, height) {
    const { rows, blocked, preempted } = this.excerpt.track(track.thread.id);
    const top = this.rowTop(track, 0) - scrolled;
    this.labels = [];
    for (let depth = 0; depth < track.rows; depth++) {
      const y = top + depth * ROW;
      const isHidden = depth === track.depth;
      if (y > 0 && y < height)
        this.paintRows(rows.slice(depth, isHidden ? Infinity : depth + 1), isHidden, y, width);
    }
    this.paintHeading(context, track, top - HEADING, width);
    this.paintWaits(blocked, theme.blocked, top, track.depth * ROW, width);
    this.paintWaits(preempted, theme.preempted, top, track.depth * ROW, width);
    this.paintGaps(track.thread.gaps, top, track.rows * ROW, width);
    for (const label of this.labels) this.surface.label(...label);
  }

  /** A strip above the calls and hatching over them, as strong as the share of each pixel's time. */
  paintWaits(row, colour, top, height, width) {
    if (!row.length) return;
    const shares = this.columns.weight.fill(0);
    for (
      let i = firstIndex(row.end, this.view.from);
      i < row.length && row.start[i] <= this.view.to;
      i++
    ) {
      const [left, right] = [this.x(row.start[i]), this.x(row.end[i])];
      const density = row.duration[i] / (row.end[i] - row.start[i]);
      for (let column = Math.max(0, Math.floor(left)); column < Math.min(width, right); column++) {
        shares[column] += density * (Math.min(right, column + 1) - Math.max(left, column));
      }
    }
    const strength = (column) => Math.round(8 * shares[column]) / 8;
    for (let left = 0, right = 1; left < width; left = right++) {
      if (!strength(left)) continue;
      while (right < width && strength(right) === strength(left)) right++;
      this.surface.shade(left, right, top - STRIP, STRIP - 1, colour, strength(left));
      this.surface.shade(left, right, top, height, theme.waiting, 0.65 * strength(left));
    }
  }

  paintGaps(gaps, top, height, width) {
    for (const { start, end } of gaps) {
      const left = Math.max(this.x(start), 0);
      const right = Math.min(Math.max(this.x(end), this.x(start) + 1), width);
      if (right <= left) continue;
      this.surface.shade(left, right, top, height, theme.warning, 0.08);
      this.surface.shade(left, right, top, height, theme.missing, 0.35);
      if (right - left > 70 && height)
        this.surface.write("no history", left + 6, top + height - ROW / 2, 64, theme.warning);
    }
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
    const middle = y + (HEADING - STRIP) / 2 + 1;
    context.fillStyle = theme.ground;
    context.fillRect(0, y + 1, width, HEADING - STRIP - 1);

    const arrow = thread.depth <= FOLDED_ROWS ? "" : track.open ? "▾ " : "▸ ";
    const name = arrow + (thread.name || "thread");
    const facts = [
      this.severalProcesses ? `pid ${thread.pid}, tid ${thread.tid}` : `tid ${thread.tid}`,
      formatTime(thread.traced_ns),
      track.depth < thread.depth && `${formatCount(thread.depth - track.depth)} more levels`,
    ]
      .filter(Boolean)
      .join(" · ");
    context.font = `600 ${theme.font}`;
    context.fillStyle = theme.text;
    context.fillText(name, 6, middle);
    const factsLeft = context.measureText(name).width + 16;
    context.font = theme.font;
    context.fillStyle = theme.faint;
    context.fillText(facts, factsLeft, middle);
    this.paintMarks(
      context,
      this.excerpt.track(thread.id).marks,
      y,
      width,
      factsLeft + context.measureText(facts).width,
    );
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
        this.surface.write(mark.text, x + 7, y + (HEADING - STRIP) / 2 + 1, room, theme.accent);
      }
    });
  }

  /** Draws one row, or only what stands out in several. */
  paintRows(rows, onlyMatches, y, width) {
    const { weight, fn, coarse } = this.columns;
    weight.fill(0);
    for (const row of rows) this.paintSlices(row, onlyMatches, y, width);
    for (let left = 0, right = 1; left < width; left = right++) {
      if (!weight[left]) continue;
      while (
        right < width &&
        weight[right] &&
        fn[right] === fn[left] &&
        coarse[right] === coarse[left]
      )
        right++;
      this.surface.shade(left, right, y, ROW - 1, theme.fill(fn[left]));
      if (coarse[left]) this.surface.dot(left, right, y);
    }
  }

  /** Draws the wide ones, and enters the narrow ones in `columns`. */
  paintSlices(row, onlyMatches, y, width) {
    const { from, to } = this.view;
    const { weight, fn, coarse } = this.columns;
    const { scale } = this;
    const { start, end, length } = row;
    const matches = highlight.active ? matchesIn(row) : null;
    for (let i = firstIndex(end, from); i < length && start[i] <= to; i++) {
      const isMatch = matches !== null && matches[i] >= 0;
      if (onlyMatches && !isMatch) continue;
      const shown = isMatch ? matches[i] : row.fn[i];
      const left = (start[i] - from) * scale;
      const size = (end[i] - start[i]) * scale;
      if (size >= NARROWEST_SLICE) {
        this.paintSlice(row, i, shown, left, left + size, y, !onlyMatches);
        continue;
      }
      const claim = size + (isMatch ? NARROWEST_SLICE : 1e-9);
      const last = Math.min(width - 1, Math.floor(left + Math.max(0, size - 0.5)));
      for (let column = Math.max(0, Math.floor(left)); column <= last; column++) {
        if (claim <= weight[column]) continue;
        weight[column] = claim;
        fn[column] = shown;
        coarse[column] = (row.flags[i] & CALL.COARSE) !== 0;
      }
      // In a crowded column any slice will do, unless one of them may have been searched for.
      const columnEnd = from + (last + 1) / scale;
      if (!matches && i + CROWD < length && end[i + CROWD] < columnEnd)
        i = firstIndex(end, columnEnd) - 1;
    }
  }

  paintSlice(row, index, fn, left, right, y, isNamed) {
    const { surface } = this;
    const calls = row.calls[index];
    const merged = calls > 1 && right - left >= 8;
    surface.context.globalAlpha = merged ? 0.6 : 1;
    surface.box(left, right, y, fn);
    surface.context.globalAlpha = 1;
    if (row.flags[index] & CALL.COARSE) surface.dot(left, right - 1, y);
    if (!isNamed || right - left < 30) return;
    const { label } = functionOf(fn);
    this.labels.push([
      left,
      right,
      y,
      fn,
      merged ? `${formatCount(calls)} calls: ${label}, …` : label,
    ]);
  }
}
