/* A window of the timeline, decoded from what cli/view/excerpt.c wrote. */
/* global trace, CALL, numberReader, firstIndex */
/* exported Excerpt, rankOf, waitedIn */
"use strict";

const HAS_CALLS = 1;
const HAS_SHORTFALL = 2;
const HAS_FLAGS = 4;

/**
 * The slices at one depth of one thread, in order. One of several `calls` is a merged one, whose
 * `fn` took most time. Slice i has its other functions in `members` from `memberAt[i]`, and its
 * callees in the row below from `calleeAt[i]`, each up to where those of the next begin.
 */
function decodeRow(next) {
  const length = next();
  const row = { length, members: [], earlier: new Map(), flags: new Uint16Array(length) };
  for (const column of ["start", "end", "duration", "calls"])
    row[column] = new Float64Array(length);
  for (const column of ["fn", "memberAt", "calleeAt"]) row[column] = new Uint32Array(length + 1);
  for (let i = 0, time = 0; i < length; i++) {
    row.start[i] = time += next();
    row.end[i] = time += next();
    const head = next();
    row.fn[i] = head >>> 3;
    row.calls[i] = head & HAS_CALLS ? next() : 1;
    for (let others = head & HAS_CALLS ? next() : 0; others; others--) row.members.push(next());
    row.memberAt[i + 1] = row.members.length;
    row.duration[i] = time - row.start[i] - (head & HAS_SHORTFALL ? next() : 0);
    row.flags[i] = head & HAS_FLAGS ? next() : 0;
    if (row.flags[i] & (CALL.RESUMED | CALL.TRUE_START)) row.earlier.set(i, next());
    row.calleeAt[i + 1] = row.calleeAt[i] + next();
  }
  return row;
}

const NO_ROW = decodeRow(() => 0);

/** Tells apart coarse calls that share their start: see cli/view/finder.h. */
function rankOf(row, index) {
  return row.end[index] > row.start[index] ? 1e9 : index - firstIndex(row.start, row.start[index]);
}

/** How long a row of waits waited between two times. Part of a merged slice is an estimate. */
function waitedIn(row, from, to) {
  const waited = { ns: 0, isEstimate: false };
  for (let i = firstIndex(row.end, from); i < row.length && row.start[i] < to; i++) {
    const overlap = Math.min(row.end[i], to) - Math.max(row.start[i], from);
    const length = row.end[i] - row.start[i];
    if (overlap <= 0) continue;
    waited.isEstimate ||= row.calls[i] > 1 && overlap < length;
    waited.ns += Math.round(row.duration[i] * (overlap / length));
  }
  return waited;
}

class Excerpt {
  /** @param {{from: number, to: number}} range @param {Excerpt} [base] has further values */
  constructor(data, range, base) {
    const next = numberReader(data.slices);
    const lane = () => Array.from({ length: next() }, () => decodeRow(next));
    Object.assign(this, range, { base, resolution: data.resolution_ns, merged: data.merged_calls });
    this.tracks = new Map();
    for (let count = next(); count; count--) {
      const thread = next();
      const [[blocked = NO_ROW], [preempted = NO_ROW], rows] = [lane(), lane(), lane()];
      if (trace.threadsById.has(thread))
        this.tracks.set(thread, { blocked, preempted, rows, marks: [] });
    }
    for (const mark of data.marks) this.tracks.get(mark.thread)?.marks.push(mark);
    this.values = new Map(data.values.map((entry) => [entry.slice(0, 4).join(), entry[4]]));
  }

  /** @param {number} thread its id */
  track(thread) {
    return this.tracks.get(thread) ?? { blocked: NO_ROW, preempted: NO_ROW, rows: [], marks: [] };
  }

  row(thread, depth) {
    return this.track(thread).rows[depth] ?? NO_ROW;
  }

  valuesOf(key) {
    return this.values.get(key) ?? this.base?.valuesOf(key);
  }

  /** A slice as an object, or null if there is none. Its duration is that of the table. */
  slice(thread, depth, index) {
    const row = this.row(thread, depth);
    if (!(index >= 0 && index < row.length)) return null;
    const [start, end, calls] = [row.start[index], row.end[index], row.calls[index]];
    return {
      thread,
      depth,
      index,
      start,
      end,
      calls,
      rank: rankOf(row, index),
      fn: row.fn[index],
      flags: row.flags[index],
      duration: row.duration[index] + (row.earlier.get(index) ?? 0),
      earlier: row.earlier.get(index) ?? 0,
      values: calls === 1 ? this.valuesOf([thread, depth, start, end].join()) : undefined,
    };
  }

  /** The call at a place, or else the merged slice that holds it, or null. */
  sliceAt({ thread, depth, start, end, fn, rank }) {
    const row = this.row(thread, depth);
    const ranked = firstIndex(row.start, start) + rank;
    if (row.end[ranked] === end && row.fn[ranked] === fn) return this.slice(thread, depth, ranked);
    let holder = -1;
    for (let i = firstIndex(row.end, end); i < row.length && row.start[i] <= start; i++) {
      if (row.start[i] === start && row.end[i] === end && row.fn[i] === fn)
        return this.slice(thread, depth, i);
      if (holder < 0 || row.fn[i] === fn) holder = i;
    }
    return this.slice(thread, depth, holder);
  }

  /** The slice of a row that is nearest to a time, or null. */
  sliceNear(thread, depth, time) {
    const row = this.row(thread, depth);
    const index = firstIndex(row.end, time);
    const ahead = index < row.length ? row.start[index] - time : Infinity;
    const behind = index > 0 ? time - row.end[index - 1] : Infinity;
    return this.slice(thread, depth, behind < ahead ? index - 1 : index);
  }

  /** The slices at the depth of a merged one that lie within it. */
  slicesWithin({ thread, depth, start, end }) {
    const row = this.row(thread, depth);
    const slices = [];
    for (let i = firstIndex(row.start, start); i < row.length && row.end[i] <= end; i++) {
      slices.push(this.slice(thread, depth, i));
    }
    return slices;
  }

  callerOf({ thread, depth, index }) {
    if (!depth) return null;
    return this.slice(
      thread,
      depth - 1,
      firstIndex(this.row(thread, depth - 1).calleeAt, index + 1) - 1,
    );
  }

  longestCalleeOf({ thread, depth, index }) {
    const { calleeAt } = this.row(thread, depth);
    const { duration, fn } = this.row(thread, depth + 1);
    let longest = -1;
    for (let i = calleeAt[index]; i < calleeAt[index + 1]; i++) {
      if (fn[i] !== trace.pause_id && (longest < 0 || duration[i] > duration[longest])) longest = i;
    }
    return this.slice(thread, depth + 1, longest);
  }

  /** Whether any call or wait between two times is merged. */
  mergesIn({ from, to }) {
    const merges = (row) => {
      for (let i = firstIndex(row.end, from); i < row.length && row.start[i] <= to; i++) {
        if (row.calls[i] > 1) return true;
      }
      return false;
    };
    return (
      this.merged > 0 &&
      Array.from(this.tracks.values()).some(({ blocked, preempted, rows }) =>
        [blocked, preempted, ...rows].some(merges),
      )
    );
  }
}
