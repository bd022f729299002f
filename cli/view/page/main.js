/* Puts the page together: the header, the choice of panels, the search, the help and the theme. */
/* global trace, state, $, element, highlight, theme, tooltip, listenToKeys, formatCount */
/* global FlameGraph, FunctionDetails, FunctionTable, Minimap, PinnedCall, Timeline */
/* global listIncidents, listMarks, showScope */
"use strict";

function showHeader() {
  document.title = `${trace.title} · luge`;
  $("#title").textContent = $("#title").title = trace.title;
  $("#notes").append(...trace.notes.map((note) => element("li", {}, note)));
}

/** Buttons that each choose a value of a field of the state. */
function listenToChoice(field, show) {
  const buttons = Array.from(document.querySelectorAll(`[data-${field}]`));
  for (const button of buttons)
    button.onclick = () => state.set({ [field]: button.dataset[field] });
  state.on([field], () => {
    for (const button of buttons)
      button.setAttribute("aria-pressed", button.dataset[field] === state[field]);
    show(state[field]);
  });
  return buttons;
}

function listenToPanels() {
  const views = listenToChoice("view", (view) => {
    for (const panel of document.querySelectorAll("section")) {
      panel.hidden = view !== "overview" && view !== panel.id;
    }
    document.body.classList.toggle("single", view !== "overview");
    tooltip.hide();
  });
  const [, incidents, marks] = listenToChoice("side", (side) => {
    for (const panel of document.querySelectorAll(".side")) panel.hidden = panel.id !== side;
  });
  for (const [button, count] of [
    [incidents, trace.incidents.length],
    [marks, trace.mark_count],
  ]) {
    button.hidden = !count;
    button.append(` ${formatCount(count)}`);
  }
  listenToKeys(
    document,
    Object.fromEntries(
      views.map((button, at) => [
        at + 1,
        () => {
          if (button.offsetWidth) button.click();
          $(`#${state.view} [tabindex="0"]:not(button)`)?.focus();
        },
      ]),
    ),
  );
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

function listenToSearch() {
  const search = $("#search");
  search.oninput = () => state.set({ search: search.value, selected: null, lengths: null });
  state.on(["search"], () => {
    const findsNothing = highlight.found && !highlight.found.includes(1);
    search.value = state.search;
    search.setAttribute("aria-invalid", Boolean(highlight.problem));
    $("#search-problem").textContent =
      highlight.problem ?? (findsNothing ? "No function matches." : "");
  });
  listenToKeys(document, {
    "/": () => search.select(),
    Escape: (event) => {
      if (event.target === $("#mark-search")) state.set({ marks: "" });
      else if (state.search || highlight.active)
        state.set({ search: "", selected: null, lengths: null });
      else state.set(state.pin ? { pin: null } : { focus: null });
      $("#problem").textContent = "";
      search.blur();
    },
  });
}

function listenToHelp() {
  const help = $("#help");
  $("#help-button").onclick = () => help.showModal();
  listenToKeys(document, { "?": () => help.showModal() });
  help.onclick = (event) => event.target === help && help.close();
}

const timeline = new Timeline();

function start() {
  document.body.classList.toggle("untimed", !trace.has_timeline);
  document.body.classList.toggle("allocating", Boolean(trace.heap));
  showHeader();
  listenToTheme();
  listenToPanels();
  listenToSearch();
  listenToHelp();
  const details = new FunctionDetails(timeline);
  new Minimap(timeline);
  new PinnedCall(timeline);
  new FlameGraph();
  new FunctionTable((fn) => trace.has_timeline && details.showLongest(fn));
  listIncidents(timeline);
  listMarks(timeline);
  showScope(timeline);
  // A key may change what lies under the pointer.
  addEventListener("keydown", () => tooltip.hide());
  addEventListener("popstate", () => state.read());
  state.read();
}

start();
