/* The trace, decoded from what cli/view/page.c wrote. Times are nanoseconds from the start. */
/* exported trace, CALL, numberReader, firstIndex, functionOf, wholeRun */
"use strict";

/** As in reader/calls/visitor.h. */
const CALL = {
  NO_ENTRY: 1,
  RESUMED: 2,
  RECURSIVE: 4,
  TRUE_START: 8,
  LEFT: 32,
  OPEN: 64,
  COARSE: 256,
  COARSE_CALLEE: 512,
};

/** @param {string} base64 @returns {function(): number} gives the next varint at each call */
function numberReader(base64) {
  const bytes = atob(base64);
  let at = 0;
  return () => {
    // Arithmetic, not shifts, which would cut the value to 32 bits.
    for (let value = 0, scale = 1; ; scale *= 128) {
      const byte = bytes.charCodeAt(at++);
      value += (byte & 127) * scale;
      if (!(byte & 128)) return value;
    }
  };
}

/** The first index in a sorted array whose value is at least `value`. */
function firstIndex(sorted, value) {
  let low = 0;
  for (let high = sorted.length; low < high;) {
    const middle = (low + high) >>> 1;
    if (sorted[middle] < value) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** A tree of call paths. Node 0 is the root, and a parent stands before its children. */
function decodePaths(next) {
  const count = next();
  const tree = { count, parent: new Uint32Array(count), fn: new Uint32Array(count) };
  for (let node = 1; node < count; node++) {
    tree.parent[node] = node - next();
    tree.fn[node] = next();
  }
  return tree;
}

function decodeTrace(data) {
  const nextGap = numberReader(data.gaps);
  for (const thread of data.threads) {
    thread.gaps = Array.from({ length: nextGap() }, () => {
      const start = nextGap();
      return { start: Math.max(start, data.selected_from_ns), end: start + nextGap() };
    }).filter(({ start, end }) => end > start);
  }
  for (const fn of data.functions) fn.label ??= fn.name;
  data.marks.sort((a, b) => a.ns - b.ns);
  data.functionsById = new Map(data.functions.map((fn) => [fn.id, fn]));
  data.threadsById = new Map(data.threads.map((thread) => [thread.id, thread]));
  data.idCount = data.pause_id + 2;
  data.paths = decodePaths(numberReader(data.paths));
  return data;
}

const trace = decodeTrace(JSON.parse(document.getElementById("trace").textContent));

/** @param {number} id */
function functionOf(id) {
  return trace.functionsById.get(id) ?? trace.functions[0];
}

/** All that the timeline can show: its calls, any incident, and a little of a gap before them. */
const wholeRun = (() => {
  let { from_ns: from, to_ns: to } = trace;
  for (const { start, end } of trace.incidents) {
    from = Math.min(from, Math.max(start, trace.selected_from_ns));
    to = Math.max(to, Math.min(end, trace.selected_to_ns || Infinity));
  }
  if (trace.threads.some(({ gaps }) => gaps[0]?.start < from)) {
    from = Math.max(trace.selected_from_ns, from - Math.ceil((to - from) / 20));
  }
  return { from, to: Math.max(to, from + 20) };
})();
