"use strict";

const main = document.querySelector("main");
const FOLLOW_MS = 2000;

// In a report, the other pages wait in <template> elements and the fragment is the address.
function browseReport() {
  const pages = new Map(
    [...document.querySelectorAll("template")].map((page) => [page.dataset.path, page]),
  );
  const overview = document.createElement("template");
  overview.content.append(...main.cloneNode(true).childNodes);
  overview.dataset.title = document.title;

  function show() {
    const [path, query] = location.hash.slice(1).split("?");
    const trial = path.match(/^\/trials\/([\w.-]+)$/);
    const page = pages.get(path) ?? (trial ? pages.get("left-out") : overview);
    main.replaceChildren(page.content.cloneNode(true));
    document.title = page.dataset.title;
    main.querySelector("[data-asked]")?.replaceChildren(trial?.[1] ?? "TRIAL");
    for (const link of main.querySelectorAll("a[href^='#/trials/']")) {
      if (pages.has(link.hash.slice(1))) continue;
      link.classList.add("left-out");
      link.title = "This transcript is not in the report";
    }
    if (main.querySelector("form")) filter(new URLSearchParams(query));
  }

  addEventListener("hashchange", () => {
    show();
    scrollTo(0, 0);
    main.focus({ preventScroll: true });
  });
  addEventListener("submit", (event) => {
    event.preventDefault();
    const given = [...new FormData(event.target)].filter(([, value]) => value);
    location.hash = `${event.target.getAttribute("action")}?${new URLSearchParams(given)}`;
  });
  document.querySelector(".skip").addEventListener("click", (event) => {
    event.preventDefault();
    main.focus();
  });
  show();
}

function filter(query) {
  const controls = [...main.querySelectorAll("form [name]")].filter(({ name }) => query.get(name));
  for (const control of controls) {
    const value = query.get(control.name);
    control.value = value;
    if (control.value !== value) control.add(new Option(value, value, true, true));
  }
  const fits = (row, { name, value }) =>
    name === "only" ? row.dataset.only.split(" ").includes(value) : row.dataset[name] === value;
  const rows = [...main.querySelectorAll("[data-filtered] tr")];
  for (const row of rows) row.hidden = !controls.every((control) => fits(row, control));
  const shown = rows.filter((row) => !row.hidden).length;
  main.querySelector("[data-count]").textContent = shown.toLocaleString("en");
  for (const about of main.querySelectorAll("[data-about]")) {
    about.hidden = about.dataset.about !== query.get("case");
  }
}

// In the viewer, a page that shows a run under way fetches itself again until the run ends.
async function follow(control) {
  const [box, label] = control.children;
  let shown = main.innerHTML;
  let pause = FOLLOW_MS;
  while ("live" in main.dataset) {
    control.hidden = false;
    await new Promise((resolve) => setTimeout(resolve, pause));
    if (!box.checked || document.hidden) continue;
    const asked = performance.now();
    const response = await fetch(location.href).catch(() => null);
    // A slow page is asked for less often, or watching a sweep would take the CPU from it.
    pause = Math.max(FOLLOW_MS, 4 * (performance.now() - asked));
    label.textContent = response?.ok ? "Live" : "Not updating: no answer";
    if (!response?.ok) continue;
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    const fresh = page.querySelector("main");
    if (isBusy()) continue;
    if (!("live" in fresh.dataset)) delete main.dataset.live;
    document.title = page.title;
    if (fresh.innerHTML === shown) continue;
    shown = fresh.innerHTML;
    replaceKeepingPlace(fresh);
  }
  control.hidden = true;
}

function isBusy() {
  return document.activeElement.matches("main form *") || !getSelection().isCollapsed;
}

function replaceKeepingPlace(fresh) {
  const all = (selector) => [...main.querySelectorAll(selector)];
  const focused = main.contains(document.activeElement) && document.activeElement.href;
  const kept = [["details", "open"], [".scroll", "scrollLeft"], ["form [name]", "value"]].map(
    ([selector, property]) => [selector, property, all(selector).map((each) => each[property])],
  );
  main.replaceChildren(...fresh.childNodes);
  for (const [selector, property, values] of kept) {
    all(selector).forEach((each, index) => (each[property] = values[index] ?? each[property]));
  }
  all("a").find((link) => link.href === focused)?.focus({ preventScroll: true });
}

document.querySelector("textarea")?.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) event.target.form.requestSubmit();
});

const control = document.querySelector("#follow");
if (control) follow(control);
else browseReport();
