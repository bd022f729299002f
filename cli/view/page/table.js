/* The table of functions. Rows are made as they scroll into view. */
/* global trace, CALL, source, state, figures, $, element, highlight, listenToKeys, rove */
/* global formatCount, formatPercent, formatTime, formatValue */
/* exported FunctionTable, formatTimeOf */
"use strict";

const ROWS_AT_ONCE = 200;

const BADGES = {
  throttled: "Unpatched for part of the run to keep the budget: its figures are partial",
  coarse: "Some of its calls read no clock: its times are sampled, and its counts exact",
  tiny: "So short that most of its time is the tracer's",
};

/** A self time is no better than those of the callees. */
function formatTimeOf(sums, key) {
  const isCoarse = sums.coarseness & (CALL.COARSE | (key === "self_ns" ? CALL.COARSE_CALLEE : 0));
  return formatTime(sums[key], isCoarse ? trace.coarse_ns : 0);
}

class FunctionTable {
  /** @param {function(object)} showLongest takes a function to its longest call */
  constructor(showLongest) {
    this.showLongest = showLongest;
    this.scroller = $("#functions .scroller");
    this.body = $("#functions tbody");
    this.columns = this.describeColumns();
    for (const column of this.columns) {
      const button = element(
        "button",
        { onclick: () => this.sortBy(column), title: column.help ?? "" },
        column.title,
      );
      column.header = element("th", { className: column.style ?? "", scope: "col" }, button);
    }
    $("#functions thead tr").append(...this.columns.map((column) => column.header));
    this.scroller.addEventListener("scroll", () => {
      const { scrollTop, clientHeight, scrollHeight } = this.scroller;
      if (scrollTop + 2 * clientHeight > scrollHeight) this.extend();
    });
    const rowOf = (event) => this.listed[event.target.closest("tr").sectionRowIndex];
    const select = (event) => event.target.matches("tr") && highlight.toggle(rowOf(event).id);
    listenToKeys(this.body, {
      Enter: select,
      " ": select,
      m: (event) => showLongest(rowOf(event)),
    });
    rove(this.body, "tr", "ArrowUp", "ArrowDown");
    rove($("#functions thead"), "button", "ArrowLeft", "ArrowRight");
    state.on(["search"], () => this.fill());
    state.on(["selected"], () => this.markSelected());
    figures.listeners.push(() => {
      const { scrollTop } = this.scroller;
      this.fill();
      this.scroller.scrollTop = scrollTop;
    });
    $("#search").addEventListener("keydown", (event) => {
      if (event.key !== "Enter" || !highlight.found || !this.listed.length) return;
      event.target.blur();
      highlight.toggle(this.listed[0].id);
    });
    this.sortBy(
      this.columns.find(({ key }) => key === trace.first_weight) ??
        this.columns.find(({ key }) => key === "self_ns"),
    );
  }

  describeColumns() {
    const all = Array.from(source.wholeSums.functions.values());
    const any = (key) => all.some((fn) => fn[key]);
    const plain = (title, key, format, help) => ({
      title,
      key,
      help,
      cell: (fn) => (fn[key] === undefined ? "–" : format(fn[key], fn)),
    });
    const share = (title, key) => ({
      ...plain(title, key, (ns) => formatPercent(ns, figures.sums.total[0])),
      style: "share",
    });
    const time = (title, key, help) => plain(title, key, (_ns, fn) => formatTimeOf(fn, key), help);
    const bytes = (value) => formatValue(value, "bytes");
    const allocations = [
      plain("Allocated", "alloc_space", bytes),
      plain("Allocations", "alloc_objects", formatCount),
      plain("Peak", "peak", bytes, "The most that its own allocations held at once"),
      plain("Never freed", "inuse_space", bytes),
    ];
    return [
      { title: "Function", key: "name", style: "name", isText: true, cell: this.nameCell },
      plain("Calls", "calls", formatCount),
      time("Self", "self_ns"),
      share("Self %", "self_ns"),
      time("Total", "total_ns"),
      { title: "Max", key: "max_ns", cell: (fn) => this.maxCell(fn) },
      ...(trace.heap ? allocations : []),
      any("blocked_ns") &&
        plain("Blocked", "blocked_ns", (ns) => formatTime(ns), "Of its self time"),
      any("preempted_ns") &&
        plain("Preempted", "preempted_ns", (ns) => formatTime(ns), "Of its self time"),
      share("Total %", "total_ns"),
      any("p50_ns") && time("Median", "p50_ns"),
      any("p99_ns") && time("99%", "p99_ns"),
      any("unfinished") && plain("Unfinished", "unfinished", formatCount),
      { ...plain("Where", "place", String), style: "place", isText: true },
    ].filter(Boolean);
  }

  nameCell(fn) {
    const swatch = element("span", { className: "swatch" });
    swatch.style.background = `var(--c${fn.colour})`;
    const badges = Object.entries(BADGES)
      .filter(([key]) => fn[key])
      .map(([key, title]) => element("span", { className: `badge ${key}`, title }));
    return element("span", { title: fn.name }, swatch, ...badges, fn.label);
  }

  maxCell(fn) {
    if (!trace.has_max || fn.max_ns === undefined) return "–";
    if (!trace.has_timeline || !fn.longest) return formatTimeOf(fn, "max_ns");
    const onclick = (event) => {
      event.stopPropagation();
      this.showLongest(fn);
    };
    return element(
      "button",
      { title: "Show this call (M)", tabIndex: -1, onclick },
      formatTimeOf(fn, "max_ns"),
    );
  }

  sortBy(column) {
    this.ascending = column === this.sorted ? !this.ascending : Boolean(column.isText);
    this.sorted?.header.removeAttribute("aria-sort");
    this.sorted = column;
    column.header.setAttribute("aria-sort", this.ascending ? "ascending" : "descending");
    this.fill();
  }

  /** Each function that ran or allocated, with its figures. */
  gather() {
    return trace.functions.flatMap((fn) => {
      const sums = fn.unlisted ? undefined : figures.sums.functions.get(fn.id);
      const isOutside = fn.id === trace.pause_id + 1;
      const heap = sums || isOutside ? figures.heap?.functions.get(fn.id) : undefined;
      return sums || heap
        ? [{ ...fn, ...sums, ...heap, coarse: sums?.coarseness & CALL.COARSE }]
        : [];
    });
  }

  fill() {
    const { key, isText } = this.sorted;
    const { compare } = new Intl.Collator("en", { numeric: true });
    const order = isText
      ? (a, b) => compare(a[key] ?? "", b[key] ?? "")
      : (a, b) => (a[key] ?? 0) - (b[key] ?? 0);
    const all = this.gather();
    const hadFocus = this.body.contains(document.activeElement);
    this.listed = all.filter((fn) => highlight.found?.[fn.id] ?? true);
    this.listed.sort(this.ascending ? order : (a, b) => order(b, a));
    $("#functions-status").textContent = highlight.found
      ? `${formatCount(this.listed.length)} of ${formatCount(all.length)} match`
      : formatCount(all.length);
    this.body.replaceChildren();
    this.scroller.scrollTop = 0;
    this.extend();
    if (hadFocus) this.body.rows[0]?.focus({ preventScroll: true });
  }

  extend() {
    const made = this.body.rows.length;
    this.body.append(...this.listed.slice(made, made + ROWS_AT_ONCE).map((fn) => this.row(fn)));
    this.markSelected();
  }

  row(fn) {
    const cells = this.columns.map((column) => {
      const cell = element("td", { className: column.style ?? "" }, column.cell(fn));
      if (column.style === "share") {
        cell.style.setProperty(
          "--share",
          `${(100 * (fn[column.key] ?? 0)) / (figures.sums.total[0] || 1)}%`,
        );
      }
      return cell;
    });
    const onclick = () => {
      highlight.toggle(fn.id);
      // On a narrow screen the side panel is above or below.
      if (state.selected !== null) $("aside").scrollIntoView({ block: "nearest" });
    };
    return element("tr", { tabIndex: -1, onclick }, ...cells);
  }

  markSelected() {
    Array.from(this.body.rows).forEach((row, at) => {
      row.setAttribute("aria-selected", this.listed[at].id === state.selected);
    });
  }
}
