/* The trace, decoded from what cli/view/page.c wrote. Times are nanoseconds from the start. */
/* exported trace, firstIndex */
"use strict";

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

/** The slices at one depth of one thread, in order. A slice of several `calls` is a merged one. */
function decodeRow(next) {
  const length = next();
  const row = { length, fn: new Uint32Array(length), unfinished: new Uint8Array(length) };
  for (const column of ["start", "end", "calls"]) row[column] = new Float64Array(length);
  for (let i = 0, time = 0; i < length; i++) {
    row.start[i] = time += next();
    row.end[i] = time += next();
    const head = next();
    row.fn[i] = head >>> 2;
    row.unfinished[i] = head & 1;
    row.calls[i] = head & 2 ? next() : 1;
  }
  return row;
}

/** Gives `flame` its frames, callers before callees. Frame 0 stands for the whole. */
function decodeFlame(flame) {
  const next = numberReader(flame.frames);
  const root = { fn: -1, depth: 0, left: 0, total: flame.total, self: 0, calls: 0, parent: null };
  const path = [root];
  const filled = [0];
  flame.frames = [root];
  for (let i = 0; i < flame.count; i++) {
    const depth = next() + 1;
    const frame = { fn: next(), depth, total: next(), self: next(), calls: next() };
    frame.parent = path[depth - 1];
    frame.left = filled[depth] = filled[depth - 1];
    filled[depth - 1] += frame.total;
    path[depth] = frame;
    flame.frames.push(frame);
  }
}

/** The first index in a sorted array whose value is at least `value`. */
function firstIndex(sorted, value) {
  let low = 0;
  for (let high = sorted.length; low < high; ) {
    const middle = (low + high) >>> 1;
    if (sorted[middle] < value) low = middle + 1;
    else high = middle;
  }
  return low;
}

function decodeTrace(data) {
  const next = numberReader(data.slices);
  delete data.slices;
  for (const thread of data.threads) {
    thread.rows = Array.from({ length: thread.depth }, () => decodeRow(next));
    thread.marks = [];
    thread.values = new Map();
  }
  for (const [thread, depth, start, text] of data.values) {
    data.threads[thread].values.set(`${depth} ${start}`, text);
  }
  data.marks.sort((a, b) => a.ns - b.ns);
  for (const mark of data.marks) data.threads[mark.thread].marks.push(mark);
  data.functions.forEach((fn, index) => {
    fn.index = index;
    fn.label ??= fn.name;
  });
  data.flames.forEach(decodeFlame);
  return data;
}

const trace = decodeTrace(JSON.parse(document.getElementById("trace").textContent));
