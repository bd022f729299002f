/* The table of functions. Rows are made as they scroll into view. */
/* global trace, $, element, highlight, formatCount, formatPercent, formatTime, formatValue */
/* exported FunctionTable */
"use strict";

const ROWS_AT_ONCE = 200;

const BADGES = {
  throttled: "Unpatched for part of the run to keep the budget: its figures are partial",
  coarse: "Some of its calls read no clock: its times are sampled, and its counts exact",
  tiny: "So short that most of its time is the tracer's",
};

/** A self time is no better than those of the callees. */
function formatTimeOf(fn, key) {
  const isCoarse = fn.coarse || (key === "self_ns" && fn.coarse_callee);
  return formatTime(fn[key], isCoarse ? trace.coarse_ns : 0);
}

class FunctionTable {
  /** @param {function(object)} showSlowest takes a function to its slowest call */
  constructor(showSlowest) {
    this.showSlowest = showSlowest;
    this.scroller = $("#functions .scroller");
    this.body = $("#functions tbody");
    this.columns = this.describeColumns();
    for (const column of this.columns) {
      const button = element("button", { onclick: () => this.sortBy(column) }, column.title);
      column.header = element("th", { className: column.style ?? "", scope: "col" }, button);
    }
    $("#functions thead tr").append(...this.columns.map((column) => column.header));
    this.scroller.addEventListener("scroll", () => {
      const { scrollTop, clientHeight, scrollHeight } = this.scroller;
      if (scrollTop + 2 * clientHeight > scrollHeight) this.extend();
    });
    highlight.listeners.push((what) => (what === "search" ? this.fill() : this.markSelected()));
    this.sortBy(this.columns.find((column) => column.key === "self_ns"));
  }

  describeColumns() {
    const any = (key) => trace.functions.some((fn) => fn[key]);
    const plain = (title, key, format, style) => ({
      title,
      key,
      style,
      cell: (fn) => (fn[key] === undefined ? "–" : format(fn[key], fn)),
    });
    const share = (title, key, style) => ({
      ...plain(title, key, (ns) => formatPercent(ns, trace.traced_ns), style),
      isShare: true,
    });
    const time = (title, key, style) => plain(title, key, (_ns, fn) => formatTimeOf(fn, key), style);
    const bytes = (value) => formatValue(value, "bytes");
    return [
      { title: "Function", key: "name", style: "name", isText: true, cell: this.nameCell },
      plain("Calls", "calls", formatCount),
      any("unfinished") && plain("Unfinished", "unfinished", formatCount, "wide"),
      time("Self", "self_ns"),
      share("Self %", "self_ns", "share"),
      time("Total", "total_ns"),
      share("Total %", "total_ns", "share wide"),
      any("p50_ns") && time("Median", "p50_ns", "wide"),
      any("p99_ns") && time("99%", "p99_ns", "wide"),
      { title: "Max", key: "max_ns", cell: (fn) => this.maxCell(fn) },
      any("allocations") && plain("Allocations", "allocations", formatCount, "wide"),
      any("allocations") && plain("Allocated", "allocated_bytes", bytes, "wide"),
      { ...plain("Where", "place", String, "place wide"), isText: true },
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
    if (fn.max_ns === undefined) return "–";
    if (!fn.slowest) return formatTimeOf(fn, "max_ns");
    const onclick = (event) => {
      event.stopPropagation();
      this.showSlowest(fn);
    };
    return element("button", { title: "Show this call", onclick }, formatTimeOf(fn, "max_ns"));
  }

  sortBy(column) {
    this.ascending = column === this.sorted ? !this.ascending : Boolean(column.isText);
    this.sorted?.header.removeAttribute("aria-sort");
    this.sorted = column;
    column.header.setAttribute("aria-sort", this.ascending ? "ascending" : "descending");
    this.fill();
  }

  fill() {
    const { key, isText } = this.sorted;
    const { compare } = new Intl.Collator("en", { numeric: true });
    const order = isText
      ? (a, b) => compare(a[key] ?? "", b[key] ?? "")
      : (a, b) => (a[key] ?? 0) - (b[key] ?? 0);
    const all = trace.functions.filter((fn) => !fn.unlisted);
    this.listed = all.filter((fn) => highlight.found?.[fn.index] ?? true);
    this.listed.sort(this.ascending ? order : (a, b) => order(b, a));
    $("#functions-status").textContent = highlight.found
      ? `${formatCount(this.listed.length)} of ${formatCount(all.length)} match`
      : formatCount(all.length);
    this.body.replaceChildren();
    this.scroller.scrollTop = 0;
    this.extend();
  }

  extend() {
    const made = this.body.rows.length;
    this.body.append(...this.listed.slice(made, made + ROWS_AT_ONCE).map((fn) => this.row(fn)));
    this.markSelected();
  }

  row(fn) {
    const cells = this.columns.map((column) => {
      const cell = element("td", { className: column.style ?? "" }, column.cell(fn));
      if (column.isShare) {
        cell.style.setProperty("--share", `${(100 * fn[column.key]) / (trace.traced_ns || 1)}%`);
      }
      return cell;
    });
    const onclick = () => highlight.toggle(fn.index);
    const onkeydown = (event) => {
      if (event.key === "Enter" && event.target === event.currentTarget) onclick();
    };
    return element("tr", { tabIndex: 0, onclick, onkeydown }, ...cells);
  }

  markSelected() {
    Array.from(this.body.rows).forEach((row, at) => {
      row.setAttribute("aria-selected", this.listed[at].index === highlight.selected);
    });
  }
}
