/* Zooming and searching in the SVG flame graph, which is a whole picture without this script. */
/* global compileSearch, formatPercent, formatValue */
"use strict";

const XHTML = "http://www.w3.org/1999/xhtml";
const NARROWEST_LABEL = 24;
const NARROWEST_FRAME = 0.2;

const container = document.getElementById("frames");
const details = document.getElementById("details");
const { unit } = container.dataset;

/** Callers come before callees, and the first stands for the whole. */
const boxes = Array.from(container.children, (node) => {
  const [depth, left, total, nameLength] = node.dataset.frame.split(" ").map(Number);
  const title = node.querySelector("title").textContent;
  return { node, depth, left, total, title, name: title.slice(0, -nameLength) };
});
const frameOfNode = new Map(boxes.map((frame) => [frame.node, frame]));
const [whole] = boxes;
let focused = whole;

function control(tag, properties) {
  const node = Object.assign(document.createElementNS(XHTML, tag), properties);
  return document.getElementById("controls").appendChild(node);
}

const matched = control("span", { id: "matched" });
const reset = control("button", { id: "reset", textContent: "All calls" });
const search = control("input", { id: "search", type: "search", placeholder: "Search  ( / )" });

function zoom(target) {
  focused = target;
  reset.hidden = target === whole;
  const pixels = container.width.baseVal.value;
  const share = (value) => Math.min(Math.max((value - target.left) / (target.total || 1), 0), 1);
  for (const { node, depth, left, total } of boxes) {
    const x = share(left);
    const width = share(left + total) - x;
    node.classList.toggle("hidden", width * pixels < NARROWEST_FRAME);
    if (width * pixels < NARROWEST_FRAME) continue;
    node.classList.toggle("narrow", width * pixels < NARROWEST_LABEL);
    node.classList.toggle("caller", depth < target.depth);
    node.setAttribute("x", `${100 * x}%`);
    node.setAttribute("width", `${100 * width}%`);
  }
}

/** Every path, callers before callees, with those that are too small to have a frame. */
function readPaths() {
  const list = document.getElementById("paths");
  if (!list) return boxes.slice(1);
  const names = [];
  return list.textContent
    .split("\n")
    .slice(0, -1)
    .map((line) => {
      const [, depth, total, number, name] = /^(\d+) (\d+) (\d+) ?(.*)/s.exec(line);
      return { depth: Number(depth), total: Number(total), name: (names[number] ??= name) };
    });
}

let paths = null;

function matchedWeight(matches) {
  const verdicts = new Map();
  let sum = 0;
  let matchDepth = Infinity;
  for (const { depth, total, name } of (paths ??= readPaths())) {
    // A match inside a match is counted already.
    if (depth > matchDepth) continue;
    if (!verdicts.has(name)) verdicts.set(name, matches(name));
    matchDepth = verdicts.get(name) ? depth : Infinity;
    sum += verdicts.get(name) ? total : 0;
  }
  return sum;
}

function highlight(query) {
  const { matches, problem } = compileSearch(query);
  for (const { node, name } of boxes.slice(1))
    node.classList.toggle("dimmed", matches?.(name) === false);
  const sum = matches && matchedWeight(matches);
  matched.textContent = matches
    ? `matched: ${formatValue(sum, unit, Number(container.dataset.resolution))} (${formatPercent(sum, whole.total)})`
    : (problem ?? "");
}

const frameUnder = (event) => frameOfNode.get(event.target.closest("svg"));

container.addEventListener("click", (event) => zoom(frameUnder(event) ?? focused));
container.addEventListener("pointerover", (event) => {
  details.textContent = frameUnder(event)?.title ?? "";
});
container.addEventListener("pointerleave", () => (details.textContent = ""));
reset.addEventListener("click", () => zoom(whole));
search.addEventListener("input", () => highlight(search.value));
addEventListener("resize", () => zoom(focused));
addEventListener("keydown", (event) => {
  if (event.key === "/" && event.target !== search) {
    event.preventDefault();
    search.select();
  } else if (event.key === "Escape") {
    if (!search.value) zoom(whole);
    search.value = "";
    highlight("");
  }
});
zoom(whole);
