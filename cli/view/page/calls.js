/* A single call in words: for the timeline's tooltip, and for the pinned call in the side panel. */
/* global trace, CALL, functionOf, waitedIn, source, state, latest, $, element, factList, listItem */
/* global formatCount, formatPercent, formatTime */
/* exported describeSlice, threadName, PinnedCall */
"use strict";

/** A callee is named as a cause if it took this share of the pinned call. */
const CAUSE_SHARE = 1 / 3;
const MOST_CAUSES = 5;

function threadName({ name, tid }) {
  return `${name || "thread"} (${tid})`;
}

function formatDuration({ duration, flags }) {
  return formatTime(duration, flags & CALL.COARSE ? trace.coarse_ns : 0);
}

function describeWaits(excerpt, slice) {
  const track = excerpt.track(slice.thread);
  const waits = [
    ["Blocked", track.blocked],
    ["Preempted", track.preempted],
  ].map(([term, row]) => ({ term, ...waitedIn(row, slice.start, slice.end) }));
  const own = slice.duration - slice.earlier;
  const running = Math.max(0, own - waits[0].ns - waits[1].ns);
  if (running === own || slice.calls > 1) return [];
  return [
    { term: "Running", ns: running, isEstimate: waits.some((wait) => wait.isEstimate) },
    ...waits,
  ]
    .filter(({ ns }) => ns)
    .map(({ term, ns, isEstimate }) => [
      term,
      `${isEstimate ? "about " : ""}${formatTime(ns)} (${formatPercent(ns, own)})`,
    ]);
}

/** @returns {[string, Array<?string[]>]} a title and facts */
function describeSlice(excerpt, slice) {
  const { calls, flags, start, end } = slice;
  const fn = functionOf(slice.fn);
  const paused = end - start - (slice.duration - slice.earlier);
  const remarks = [
    flags & CALL.OPEN && "unfinished",
    flags & CALL.LEFT && "left without returning",
    flags & CALL.RESUMED && "with its earlier parts",
    (flags & (CALL.NO_ENTRY | CALL.TRUE_START)) === CALL.NO_ENTRY && "or more: it began earlier",
    flags & CALL.COARSE && "coarse",
  ]
    .filter(Boolean)
    .join(", ");
  return [
    calls > 1 ? `${formatCount(calls)} short calls, merged` : fn.name,
    [
      calls > 1 && ["Mostly", fn.label],
      slice.values && ["Values", slice.values],
      ["Duration", formatDuration(slice) + (remarks && ` (${remarks})`)],
      ...describeWaits(excerpt, slice),
      calls === 1 && paused > 0 && ["Left out", `${formatTime(paused)} of luge's own pauses`],
      [
        "Start",
        flags & CALL.COARSE ? formatTime(start, trace.coarse_ns) : `${formatCount(start)} ns`,
      ],
      ["Thread", threadName(trace.threadsById.get(slice.thread))],
      calls === 1 && fn.place && ["Where", fn.place],
    ],
  ];
}

class PinnedCall {
  /** @param {Timeline} timeline */
  constructor(timeline) {
    this.timeline = timeline;
    this.card = $("#pin");
    state.on(
      ["pin"],
      latest(() => this.show(state.pin)),
    );
  }

  /** Asks for the call's own stretch, since the timeline may be far from it or too coarse. */
  async show(pin) {
    const excerpt = pin && (await source.excerpt({ from: pin.start, to: pin.end }, 2000));
    const slice = excerpt?.sliceAt(pin);
    const hadFocus = this.card.contains(document.activeElement);
    this.card.hidden = !slice;
    if (!slice) return;
    const [title, facts] = describeSlice(excerpt, slice);
    const button = (text, onclick) => element("button", { onclick }, text);
    this.card.replaceChildren(
      element("h2", {}, title),
      factList(facts),
      slice.calls > 1
        ? element("p", { className: "status" }, "Closer look gives the command that shows each.")
        : "",
      ...this.causes(excerpt, slice),
      element(
        "div",
        { className: "buttons" },
        button("Make it the window", () => this.timeline.fit(slice)),
        button("Unpin", () => state.set({ pin: null })),
      ),
    );
    if (hadFocus) this.card.querySelector("button").focus();
  }

  /** The chain of callees that each took much of its time, or the innermost of them. */
  causes(excerpt, slice) {
    const chain = [];
    for (
      let callee = excerpt.longestCalleeOf(slice);
      callee;
      callee = excerpt.longestCalleeOf(callee)
    ) {
      if (callee.calls > 1 || callee.duration <= CAUSE_SHARE * slice.duration) break;
      chain.push(callee);
    }
    const items = chain
      .slice(-MOST_CAUSES)
      .map((callee) =>
        listItem(functionOf(callee.fn).label, formatDuration(callee), callee.values, () =>
          this.timeline.pin(callee),
        ),
      );
    return items.length
      ? [element("h3", {}, "Its time went to"), element("ol", { className: "list" }, ...items)]
      : [];
  }
}
