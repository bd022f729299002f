/* The side panel's lists of incidents and of marks. Lines are made as they scroll into view. */
/* global trace, wholeRun, functionOf, firstIndex, source, state, latest, work, $, listItem, rove */
/* global threadName, formatCount, formatTime */
/* exported listIncidents, listMarks */
"use strict";

const LINES_AT_ONCE = 200;
const HISTORIES = {
  whole: "",
  partial: "part of its history is left",
  none: "its history is gone",
};

/** @returns {function(Array)} fills the panel's list with those things */
function lazyList(panel, lineOf) {
  const list = panel.querySelector("ol");
  let things = [];
  const extend = () =>
    list.append(
      ...things.slice(list.children.length, list.children.length + LINES_AT_ONCE).map(lineOf),
    );
  panel.addEventListener("scroll", () => {
    if (panel.scrollTop + 2 * panel.clientHeight > panel.scrollHeight) extend();
  });
  list.addEventListener("click", ({ target }) => {
    list.querySelector("[aria-current]")?.removeAttribute("aria-current");
    target.closest("button")?.setAttribute("aria-current", true);
  });
  rove(list, "button", "ArrowUp", "ArrowDown");
  return (given) => {
    things = given;
    list.replaceChildren();
    extend();
  };
}

/** The call of an incident's function that is most like it in time, or null. */
function callOfIncident(excerpt, { thread, fn, start, end }) {
  let best = null;
  excerpt.track(thread).rows.forEach((row, depth) => {
    for (let i = firstIndex(row.end, start); i < row.length && row.start[i] < end; i++) {
      const distance = Math.abs(row.start[i] - start) + Math.abs(row.end[i] - end);
      if (row.fn[i] === fn && row.calls[i] === 1 && !(best?.distance < distance))
        best = { distance, depth, i };
    }
  });
  return best && excerpt.slice(thread, best.depth, best.i);
}

/** Adds its values and its duration, which only the call itself has without the runtime's pauses. */
function measureIncident(incident) {
  const call = callOfIncident(source.whole, incident);
  const isWhole = call && incident.history === "whole" && !incident.running;
  return {
    ...incident,
    values: call?.values,
    duration: isWhole ? call.duration : incident.end - incident.start,
  };
}

/** @param {Timeline} timeline */
function listIncidents(timeline) {
  const show = async (incident) => {
    const call = callOfIncident(
      await source.excerpt({ from: incident.start, to: incident.end }, 2000),
      incident,
    );
    timeline.open();
    // The runtime reads an incident's times just inside its call, which may have gaps.
    timeline.fit({
      start: Math.min(incident.start, call?.start ?? Infinity),
      end: Math.max(incident.end, call?.end ?? 0),
    });
    if (call) timeline.pin(call);
    else state.set({ pin: null });
    timeline.tracks.reveal(call ?? { thread: incident.thread, depth: 0 }, true);
  };
  const fill = lazyList($("#incidents"), (incident) => {
    const { start, running, history: kept } = incident;
    const more = [
      `at ${formatTime(start)} in ${threadName(trace.threadsById.get(incident.thread) ?? incident)}`,
      running && "still running",
      HISTORIES[kept],
      incident.values,
    ]
      .filter(Boolean)
      .join(" · ");
    return listItem(functionOf(incident.fn).label, formatTime(incident.duration), more, () =>
      work.run(() => show(incident)),
    );
  });
  fill(trace.incidents.map(measureIncident).sort((a, b) => b.duration - a.duration));
}

/** @param {Timeline} timeline */
function listMarks(timeline) {
  const show = (mark) => {
    const span = Math.min(
      timeline.span,
      (wholeRun.to - wholeRun.from) / Math.max(20, trace.mark_count / 8),
    );
    timeline.open();
    state.set({ zoom: timeline.rangeOf(mark.ns - span / 2, span) }, true);
    timeline.tracks.reveal({ thread: mark.thread, depth: 0 }, true);
  };
  const fill = lazyList($("#marks"), (mark) =>
    listItem(mark.text, formatTime(mark.ns), "", () => show(mark)),
  );
  const search = $("#mark-search");
  search.oninput = () => state.set({ marks: search.value });
  state.on(["marks"], () => (search.value = state.marks));
  state.on(
    ["marks"],
    latest(
      async () => {
        const text = state.marks.trim();
        const { marks, count } = await source.marks(text);
        const searched = trace.is_served ? trace.mark_count : trace.marks.length;
        $("#marks-status").textContent = [
          text && `${formatCount(count)} of ${formatCount(searched)} match`,
          marks.length < count &&
            `${formatCount(marks.length)} of ${formatCount(count)} are listed, evenly spread`,
        ]
          .filter(Boolean)
          .join("; ");
        fill(marks);
      },
      trace.is_served ? 200 : 0,
    ),
  );
}
