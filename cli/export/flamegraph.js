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

function highlight(query) {
  const matches = compileSearch(query);
  let sum = 0;
  let covered = 0;
  for (const frame of boxes.slice(1)) {
    const found = matches?.(frame.name);
    frame.node.classList.toggle("dimmed", found === false);
    // A match inside a match is counted already.
    if (!found || frame.left < covered) continue;
    sum += frame.total;
    covered = frame.left + frame.total;
  }
  matched.textContent = matches
    ? `matched: ${formatValue(sum, unit, Number(document.getElementById("frames").dataset.resolution))} (${formatPercent(sum, whole.total)})`
    : "";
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
