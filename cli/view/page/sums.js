/* The figures of a stretch of time, by the rules of cli/view/sums.c and so of `luge report`. */
/* global trace, CALL, numberReader, firstIndex, waitedIn */
/* exported Sums, Periods, sumSlices, bucketRange */
"use strict";

/** As in reader/queries/histogram.h. */
const BUCKETS = 32;

function bucketOf(ns) {
  let shift = 0;
  for (; ns >= 2 * BUCKETS; shift++) ns = Math.floor(ns / 2);
  return shift * BUCKETS + ns;
}

/** The durations that a bucket counts. */
function bucketRange(bucket) {
  const shift = Math.max(0, Math.floor(bucket / BUCKETS) - 1);
  const least = (bucket - shift * BUCKETS) * 2 ** shift;
  return { least, most: least + 2 ** shift - 1 };
}

/** Its field names are those of `luge report --json`. */
class FunctionSums {
  calls = 0;
  unfinished = 0;
  self_ns = 0;
  blocked_ns = 0;
  preempted_ns = 0;
  total_ns = 0;
  min_ns = Infinity;
  max_ns = 0;
  coarseness = 0;
  /** @type {?{thread: number, depth: number, start: number, end: number}} */
  longest = null;
  /** Counts by bucket. */
  durations = new Map();

  count(bucket, count) {
    this.durations.set(bucket, (this.durations.get(bucket) ?? 0) + count);
  }

  noteLongest(ns, { thread, depth, start, end }) {
    if (ns <= this.max_ns) return;
    this.max_ns = ns;
    this.longest = end ? { thread, depth, start, end } : null;
  }

  percentile(percent) {
    const buckets = Array.from(this.durations).sort(([a], [b]) => a - b);
    let wanted = Math.ceil((buckets.reduce((sum, [, count]) => sum + count, 0) * percent) / 100);
    const found = buckets.find(([, count]) => (wanted -= count) <= 0);
    if (!found) return undefined;
    const { least, most } = bucketRange(found[0]);
    return Math.min(Math.max(Math.ceil((least + most) / 2), this.min_ns), this.max_ns);
  }
}

class Sums {
  constructor() {
    this.tree = trace.paths;
    /** By node of the tree. */
    for (const column of ["calls", "self", "blocked", "preempted"]) {
      this[column] = new Float64Array(trace.paths.count);
    }
    /** @type {Map<number, FunctionSums>} */
    this.functions = new Map();
  }

  static decode(base64) {
    const sums = new Sums();
    sums.addEncoded(numberReader(base64));
    return sums.finish();
  }

  of(id) {
    let fn = this.functions.get(id);
    if (!fn) this.functions.set(id, (fn = new FunctionSums()));
    return fn;
  }

  addEncoded(next) {
    for (let count = next(); count; count--) {
      const head = next();
      const node = head >>> 1;
      this.calls[node] += next();
      this.self[node] += next();
      if (!(head & 1)) continue;
      this.blocked[node] += next();
      this.preempted[node] += next();
    }
    for (let count = next(); count; count--) {
      const fn = this.of(next());
      fn.total_ns += next();
      fn.unfinished += next();
      fn.coarseness |= next();
      fn.min_ns = Math.min(fn.min_ns, (next() || Infinity) - 1);
      const [max, thread, depth, start] = [next(), next(), next(), next()];
      fn.noteLongest(max, { thread, depth, start, end: start + next() });
      for (let calls, bucket = 0; (calls = next());) fn.count((bucket += next()), calls);
    }
  }

  /** Takes a call that meets the window, with the `duration` that it has inside it. */
  addCall(call, duration, { from, to }) {
    const fn = this.of(call.fn);
    const isCut = call.start < from || call.flags & CALL.RESUMED;
    const isCounted = !isCut && !(call.flags & CALL.NO_ENTRY);
    const ns = duration + (isCut ? 0 : call.earlier);
    fn.total_ns += call.flags & CALL.RECURSIVE ? 0 : duration;
    fn.coarseness |= call.flags & (CALL.COARSE | CALL.COARSE_CALLEE);
    fn.unfinished += isCounted && (call.end > to || call.flags & (CALL.LEFT | CALL.OPEN)) ? 1 : 0;
    fn.noteLongest(ns, call);
    if (!isCounted && (isCut || !(call.flags & CALL.TRUE_START))) return;
    fn.min_ns = Math.min(fn.min_ns, ns);
    fn.count(bucketOf(ns), 1);
  }

  /** Gives each function the figures of its paths, and works out the totals. */
  finish() {
    const { tree } = this;
    this.total = Float64Array.from(this.self);
    this.callCount = 0;
    for (let node = tree.count - 1; node > 0; node--) {
      this.total[tree.parent[node]] += this.total[node];
      if (!this.calls[node] && !this.self[node]) continue;
      const fn = this.of(tree.fn[node]);
      this.callCount += this.calls[node];
      fn.calls += this.calls[node];
      fn.self_ns += this.self[node];
      fn.blocked_ns += this.blocked[node];
      fn.preempted_ns += this.preempted[node];
    }
    for (const fn of this.functions.values()) {
      fn.p50_ns = fn.percentile(50);
      fn.p99_ns = fn.percentile(99);
    }
    return this;
  }
}

let nodesByKey = null;

/** The node of a function under a parent; undefined in a tree that was too large to keep whole. */
function childNode(parent, fn) {
  const { paths, idCount } = trace;
  if (!nodesByKey) {
    nodesByKey = new Map();
    for (let node = 1; node < paths.count; node++) {
      nodesByKey.set(paths.parent[node] * idCount + paths.fn[node], node);
    }
  }
  return nodesByKey.get(parent * idCount + fn);
}

/** The sums of a window in which the excerpt has every call; null if a path is unknown. */
function sumSlices(excerpt, range) {
  const sums = new Sums();
  const open = new Uint32Array(trace.idCount);
  let isWhole = true;

  /** Adds slices from `first` to before `end`, and returns the runtime's pauses within them. */
  function add(thread, depth, first, end, parent) {
    const track = excerpt.track(thread);
    const row = excerpt.row(thread, depth);
    let paused = 0;
    for (let i = first; i < end && row.start[i] <= range.to && isWhole; i++) {
      if (row.end[i] < range.from) continue;
      const [from, to, fn] = [
        Math.max(row.start[i], range.from),
        Math.min(row.end[i], range.to),
        row.fn[i],
      ];
      sums.self[parent] -= to - from;
      if (fn === trace.pause_id) {
        paused += to - from;
        continue;
      }
      const node = childNode(parent, fn);
      isWhole = node !== undefined;
      const flags = row.flags[i] | (open[fn]++ ? CALL.RECURSIVE : 0);
      const inner = add(thread, depth + 1, row.calleeAt[i], row.calleeAt[i + 1], node);
      open[fn]--;
      paused += inner;
      sums.self[node] += to - from;
      sums.calls[node] +=
        row.start[i] >= range.from && !(flags & (CALL.NO_ENTRY | CALL.RESUMED)) ? 1 : 0;
      for (const kind of ["blocked", "preempted"]) {
        const waited = track[kind].length && waitedIn(track[kind], from, to).ns;
        sums[kind][node] += waited;
        sums[kind][parent] -= waited;
      }
      const earlier = row.earlier.get(i) ?? 0;
      const call = { thread, depth, start: row.start[i], end: row.end[i], fn, flags, earlier };
      sums.addCall(call, to - from - inner, range);
      if (flags & CALL.COARSE && parent)
        sums.of(trace.paths.fn[parent]).coarseness |= CALL.COARSE_CALLEE;
    }
    return paused;
  }

  for (const thread of excerpt.tracks.keys()) add(thread, 0, 0, excerpt.row(thread, 0).length, 0);
  sums.self[0] = sums.blocked[0] = sums.preempted[0] = 0;
  return isWhole ? sums.finish() : null;
}

/** The run in periods, from periods_encode(), for windows in which the timeline lacks calls. */
class Periods {
  constructor(base64) {
    const next = numberReader(base64);
    this.cuts = [];
    /** For each period, the numbers that Sums.addEncoded() reads. */
    this.numbers = Array.from({ length: next() }, () => {
      const numbers = [];
      this.cuts.push(next());
      new Sums().addEncoded(() => numbers[numbers.push(next()) - 1]);
      return Float64Array.from(numbers);
    });
    this.crossing = [];
    for (let fn; (fn = next());) {
      const call = {
        fn: fn - 1,
        flags: next(),
        earlier: next(),
        thread: next(),
        depth: next(),
        start: next(),
      };
      call.end = call.start + next();
      call.first = this.periodAt(call.start);
      call.pieces = Array.from({ length: this.periodAt(call.end) - call.first + 1 }, next);
      this.crossing.push(call);
    }
  }

  periodAt(ns) {
    return firstIndex(this.cuts, ns + 1) - 1;
  }

  /** The sums of the periods that the window touches, and their range; null if that is all. */
  sum({ from, to }) {
    const [first, last] = [this.periodAt(from), this.periodAt(to)];
    if (last - first + 1 >= this.cuts.length) return null;
    const range = { from: this.cuts[first], to: (this.cuts[last + 1] ?? Infinity) - 1 };
    const sums = new Sums();
    for (const numbers of this.numbers.slice(first, last + 1)) {
      let at = 0;
      sums.addEncoded(() => numbers[at++]);
    }
    for (const call of this.crossing) {
      if (call.start > range.to || call.end < range.from) continue;
      const pieces = call.pieces.slice(Math.max(0, first - call.first), last + 1 - call.first);
      sums.addCall(
        call,
        pieces.reduce((sum, ns) => sum + ns),
        range,
      );
    }
    return { sums: sums.finish(), range };
  }
}
