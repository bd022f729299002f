/* Where the panels get what they show: from the page itself, or from its server.
 *
 * A range is {from, to}, in whole nanoseconds. A place is {thread, depth, start, end, rank}. */
/* global trace, wholeRun, CALL, Excerpt, rankOf, Periods, Sums, sumSlices, decodeHeap */
/* exported source */
"use strict";

class FileSource {
  constructor() {
    this.whole = new Excerpt(trace, wholeRun);
    this.wholeSums = Sums.decode(trace.sums);
    this.wholeHeap = trace.heap && decodeHeap(trace.heap);
    delete trace.slices;
  }

  /** The sums of a window, with the range that they are really for; null stands for the whole. */
  async figures(range) {
    const isExact = range && !trace.is_partial && !this.whole.mergesIn(range);
    const sums = isExact && sumSlices(this.whole, range);
    if (sums) return { sums, range };
    this.periods ??= range && trace.periods && new Periods(trace.periods);
    return (range && this.periods?.sum(range)) ?? { sums: this.wholeSums, range: null };
  }

  async heap() {
    return { heap: this.wholeHeap, range: null };
  }

  async excerpt() {
    return this.whole;
  }

  /** The first single call of `fn` after the place `beyond`, or before it; or null. */
  async find({ fn, least, most, beyond, backwards }) {
    const order = (a, b) =>
      (a.start - b.start || a.thread - b.thread || a.depth - b.depth || a.rank - b.rank) *
      (backwards ? -1 : 1);
    let best = null;
    for (const [thread, { rows }] of this.whole.tracks) {
      rows.forEach((row, depth) => {
        for (let i = 0; i < row.length; i++) {
          if (row.fn[i] !== fn || row.calls[i] > 1) continue;
          const ns =
            row.duration[i] +
            (row.flags[i] & (CALL.RESUMED | CALL.TRUE_START) ? row.earlier.get(i) : 0);
          const place = {
            thread,
            depth,
            start: row.start[i],
            end: row.end[i],
            rank: rankOf(row, i),
          };
          if (
            ns >= least &&
            ns <= most &&
            order(beyond, place) < 0 &&
            (!best || order(place, best) < 0)
          ) {
            best = place;
          }
        }
      });
    }
    return best;
  }

  /** One call of a merged slice, which `choose` takes from a list; in a file, the slice itself. */
  async single(slice) {
    return slice;
  }

  /** The marks that hold a text, in order, and how many there are with those left out. */
  async marks(text) {
    const marks = trace.marks.filter((mark) =>
      mark.text.toLowerCase().includes(text.toLowerCase()),
    );
    return { marks, count: text ? marks.length : trace.mark_count };
  }
}

/** The other side is cli/view/answers.c. */
class ServedSource extends FileSource {
  async ask(name, query) {
    const folder = location.pathname.replace(/\/?$/, "/");
    const response = await fetch(`${folder}${name}?${new URLSearchParams(query)}`).catch(() => {
      throw new Error(
        "luge view --serve does not answer. If it has ended, start it again and open its new address.",
      );
    });
    if (!response.ok) throw new Error(await response.text());
    return response.json();
  }

  async figures(range) {
    return range
      ? { sums: Sums.decode((await this.ask("sums", range)).sums), range }
      : super.figures(null);
  }

  async heap(range) {
    return range && trace.heap
      ? { heap: decodeHeap((await this.ask("heap", range)).heap), range }
      : super.heap();
  }

  async excerpt({ from, to }, pixels) {
    const range = { from: Math.max(0, Math.floor(from)), to: Math.ceil(Math.max(to, from + 1)) };
    const query = { ...range, pixels: Math.min(Math.ceil(pixels), 16384) };
    return new Excerpt(await this.ask("slices", query), range, this.whole);
  }

  async find({ fn, least, most, beyond, backwards }) {
    // The server takes no number below 0, and there is no call at time 0.
    const { thread, depth, rank } = beyond;
    const start = Math.max(beyond.start, 0);
    const query = {
      function: fn,
      least,
      most,
      start,
      thread,
      depth,
      rank,
      backwards: Number(backwards),
    };
    return (await this.ask("call", query)).place;
  }

  async single(slice, choose) {
    while (slice.calls > 1) {
      const excerpt = await this.excerpt({ from: slice.start, to: slice.end }, 16384);
      const parts = excerpt.slicesWithin(slice);
      if (parts.length < 2) break;
      slice = choose(parts);
    }
    return slice;
  }

  async marks(text) {
    if (!text || trace.marks.length === trace.mark_count) return super.marks(text);
    const found = await this.ask("marks", { text });
    found.marks.sort((a, b) => a.ns - b.ns);
    return found;
  }
}

const source = trace.is_served && trace.has_timeline ? new ServedSource() : new FileSource();
