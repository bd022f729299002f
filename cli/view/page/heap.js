/* Allocations by call path and by function, decoded from what cli/view/allocations.c wrote. */
/* global numberReader */
/* exported decodeHeap */
"use strict";

/** In the order in which they were written, by their keys in trace.weights. */
const HEAP_COLUMNS = ["alloc_objects", "alloc_space", "peak_space", "inuse_space", "inuse_objects"];

/** Its columns are by node of its own tree. A function's `peak` is its own, not the heap's. */
function decodeHeap(base64) {
  const next = numberReader(base64);
  const count = next() + 1;
  const tree = { count, parent: new Uint32Array(count), fn: new Uint32Array(count) };
  const heap = { tree, calls: new Float64Array(count), functions: new Map() };
  for (const column of HEAP_COLUMNS) heap[column] = new Float64Array(count);
  for (let node = 1; node < count; node++) {
    tree.parent[node] = next();
    tree.fn[node] = next();
    heap.calls[node] = next();
    if (!(heap.alloc_objects[node] = next())) continue;
    const fn = heap.functions.get(tree.fn[node]) ?? { peak: 0 };
    heap.functions.set(tree.fn[node], fn);
    for (const column of HEAP_COLUMNS.slice(1)) heap[column][node] = next();
    for (const column of HEAP_COLUMNS) fn[column] = (fn[column] ?? 0) + heap[column][node];
  }
  for (let peak; (peak = next());) heap.functions.get(next()).peak = peak;
  return heap;
}
