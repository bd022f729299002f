/* Puts the page together: the header, the choice of panels, the search and the theme. */
/* global trace, $, element, highlight, theme, tooltip, FlameGraph, FunctionTable, Timeline */
/* global compileSearch, formatCount, formatTime */
"use strict";

function showHeader() {
  const fact = (value, words) => element("span", {}, element("b", {}, value), ` ${words}`);
  const counted = (count, noun) => fact(formatCount(count), count === 1 ? noun : `${noun}s`);
  document.title = `${trace.title} · luge`;
  $("#title").textContent = $("#title").title = trace.title;
  $("#facts").append(
    fact(formatTime(trace.traced_ns), "traced"),
    counted(trace.calls, "call"),
    counted(trace.function_count, "function"),
    counted(trace.thread_count, "thread"),
  );
  $("#notes").append(...trace.notes.map((note) => element("li", {}, note)));
}

/** @param {string} view "overview", or the id of one panel */
function showView(view) {
  const buttons = Array.from(document.querySelectorAll("nav button"));
  if (!buttons.some((button) => button.dataset.view === view && button.offsetWidth)) view = "overview";
  for (const button of buttons) button.setAttribute("aria-pressed", button.dataset.view === view);
  for (const panel of document.querySelectorAll("section")) {
    panel.hidden = view !== "overview" && view !== panel.id;
  }
  document.body.classList.toggle("single", view !== "overview");
  tooltip.hide();
}

function listenToTheme() {
  const systemIsDark = matchMedia("(prefers-color-scheme: dark)");
  const { dataset } = document.documentElement;
  trace.palette.forEach(([light, dark], index) => {
    document.documentElement.style.setProperty(`--c${index}`, `light-dark(${light}, ${dark})`);
  });
  systemIsDark.addEventListener("change", () => theme.load());
  $("#theme").onclick = () => {
    const dark = dataset.theme ? dataset.theme === "dark" : systemIsDark.matches;
    dataset.theme = dark ? "light" : "dark";
    theme.load();
  };
  theme.load();
}

function listenToSearch(flameGraph) {
  const search = $("#search");
  search.oninput = () => highlight.search(compileSearch(search.value));
  document.addEventListener("keydown", (event) => {
    if (event.key === "/" && event.target !== search) {
      event.preventDefault();
      search.select();
    } else if (event.key === "Escape") {
      if (!highlight.active) flameGraph.reset();
      search.value = "";
      search.blur();
      highlight.search(null);
    }
  });
}

function start() {
  document.body.classList.toggle("untimed", !trace.has_timeline);
  showHeader();
  listenToTheme();
  const timeline = new Timeline();
  listenToSearch(new FlameGraph());
  new FunctionTable((fn) => {
    if ($("#timeline").hidden) {
      location.hash = "timeline";
      showView("timeline");
    }
    timeline.showSlowest(fn);
  });
  // The view is in the address, so that Back works and a link can name it.
  for (const button of document.querySelectorAll("nav button")) {
    button.onclick = () => showView((location.hash = button.dataset.view));
  }
  addEventListener("hashchange", () => showView(location.hash.slice(1)));
  showView(location.hash.slice(1));
}

start();
