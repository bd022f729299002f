/* The line that says what the figures are for, and the command for a closer look. */
/* global trace, wholeRun, state, figures, $, element, listenToKeys, formatCount, formatTime */
/* exported showScope */
"use strict";

/** Exact, as the command line takes it. */
function flagTime(ns) {
  const power = Math.min(3, Math.floor((String(ns).length - 1) / 3));
  return `${Number((ns / 1000 ** power).toFixed(3 * power))}${["ns", "us", "ms", "s"][power]}`;
}

/** The flags that make a command read a range, or with null all that the page was made of. */
function flagsFor(range) {
  const from = Math.max(Math.floor(range?.from ?? 0), trace.selected_from_ns);
  const to = Math.min(Math.ceil(range?.to ?? Infinity), trace.selected_to_ns || Infinity);
  return [
    from && `--from ${flagTime(from)}`,
    to < Infinity && `--to ${flagTime(to)}`,
    trace.selectors,
  ]
    .filter(Boolean)
    .join(" ");
}

function describeScope() {
  const { range, sums } = figures;
  const fact = (value, words) => element("span", {}, element("b", {}, value), ` ${words}`);
  const counted = (count, noun) => fact(formatCount(count), count === 1 ? noun : `${noun}s`);
  const flags = flagsFor(range);
  const length = range && Math.min(range.to, wholeRun.to) - Math.max(range.from, wholeRun.from);
  const what = range
    ? `a window of ${formatTime(length)}`
    : flags
      ? "the selected part"
      : "the whole run";
  $("#facts").replaceChildren(
    fact(formatTime(sums.total[0]), "traced"),
    counted(sums.callCount, "call"),
    counted(sums.functions.size, "function"),
    range ? "" : counted(trace.thread_count, "thread"),
  );
  $("#scope-text").replaceChildren(
    "Figures for ",
    element("b", {}, what),
    flags && ": ",
    element("code", { id: "scope-flags" }, flags),
  );
  const isWider = figures.asked && range !== figures.asked;
  $("#scope-caveat").textContent = [
    isWider && "wider than chosen, since calls are merged there",
    range &&
      !trace.is_served &&
      !trace.adds_up &&
      "calls that are suspended or cut by its edges count by their pieces",
    range && trace.heap && !trace.is_served && "allocations are of all that the page holds",
  ]
    .filter(Boolean)
    .join("; ");
}

/** @param {Timeline} timeline */
function showScope(timeline) {
  const lock = () => state.set({ locked: !state.locked });
  figures.listeners.push(describeScope);
  state.on(["window", "zoom", "locked"], () => {
    $("#timeline-reset").disabled = !state.window && !state.zoom;
    $("#scope-lock").setAttribute("aria-pressed", state.locked);
  });
  $("#timeline-reset").onclick = () => timeline.reset();
  $("#scope-lock").onclick = lock;
  if (trace.has_timeline) listenToKeys(document, { l: lock });
  $("#scope-closer").hidden = trace.is_served;
  $("#scope-closer").onclick = () => {
    const command = $("#closer-command");
    command.value = ["luge view --serve", flagsFor(state.zoom), trace.operands]
      .filter(Boolean)
      .join(" ");
    $("#closer").showModal();
    command.select();
  };
  describeScope();
}
