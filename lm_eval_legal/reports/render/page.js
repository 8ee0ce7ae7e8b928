// Sorts the tables and shows the documents. Text from a run is only ever set as text, never as markup.
"use strict";

const LISTED_AT_ONCE = 200;
const byId = (id) => document.getElementById(id);

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.flat().filter(Boolean));
  return made;
}

// ---- Tables

function prepareTables(root) {
  const tables = [...root.querySelectorAll(".table")].filter((table) => !table.closest("details:not([open])"));
  for (const table of tables) {
    table.classList.remove("cards");
    if (table.querySelector("tbody").rows.length > 1) {
      table.querySelector("thead").classList.add("sortable");
      table.querySelectorAll("th").forEach((heading) => (heading.tabIndex = 0));
    }
  }
  const tooWide = tables.filter((table) => table.scrollWidth > table.clientWidth);
  tooWide.forEach((table) => table.classList.add("cards"));
}

function sortBy(heading) {
  const body = heading.closest("table").tBodies[0];
  const textOf = (row) => row.cells[heading.cellIndex].textContent;
  const numberOf = (row) => parseFloat(textOf(row).replaceAll(",", ""));
  const isNumeric = heading.classList.contains("n");
  const earlier = heading.getAttribute("aria-sort");
  const isDescending = earlier ? earlier === "ascending" : isNumeric;
  const isEmpty = (row) => (isNumeric ? Number.isNaN(numberOf(row)) : !textOf(row));
  const compare = (a, b) =>
    isNumeric ? numberOf(a) - numberOf(b) : textOf(a).localeCompare(textOf(b), undefined, { numeric: true });
  body.append(...[...body.rows].sort((a, b) => isEmpty(a) - isEmpty(b) || (isDescending ? -1 : 1) * compare(a, b)));
  for (const other of heading.parentElement.cells) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", isDescending ? "descending" : "ascending");
}

function onHeading(event) {
  const heading = event.target.closest(".sortable th");
  if (heading && (event.type === "click" || event.key === "Enter")) sortBy(heading);
}

// ---- Documents

const tasks = JSON.parse(byId("tasks").textContent);
const isWrong = (reply) => reply.score < 1;
const hasFlag = (flag) => (replies) => replies.some((reply) => reply.flags.includes(flag));
const answerOf = (reply) => JSON.stringify(reply.marks ? reply.marks.map(([name]) => name) : reply.reply);
const FILTERS = new Map([
  ["wrong", (replies) => replies.some(isWrong)],
  ["a-wrong", ([a]) => isWrong(a)],
  ["a-worse", ([a, b]) => b && a.score < b.score],
  ["b-worse", ([a, b]) => b && b.score < a.score],
  ["disagreeing", ([a, b]) => b && answerOf(a) !== answerOf(b)],
  ["unparsed", hasFlag("unparsed")],
  ["truncated", hasFlag("truncated")],
  ["invented", (replies) => replies.some((reply) => reply.marks?.some(([, verdict]) => verdict === "invented"))],
]);
const percent = (score) => `${Math.round(100 * score)}%`;
// What the reader has chosen, under the names that a link gives it.
let view = {};

function documentsOf(task) {
  const unpack = () => {
    const bytes = Uint8Array.from(atob(task.packed), (character) => character.charCodeAt(0));
    return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
  };
  return (task.documents ??= unpack());
}

function labelsOf(doc, replies) {
  const marks = replies.flatMap((reply) => reply.marks ?? []);
  return [...doc.gold, ...marks.filter(([, verdict]) => verdict !== "invented").map(([name]) => name)];
}

function matches(doc, replies) {
  const texts = [doc.id, ...doc.gold, ...replies.flatMap((reply) => [reply.reply, doc.texts[reply.text] ?? ""])];
  return (
    (!view.show || FILTERS.get(view.show)(replies)) &&
    (!view.label || labelsOf(doc, replies).includes(view.label)) &&
    (!view.search || texts.some((text) => searched().test(text)))
  );
}

function searched() {
  return new RegExp(`(${view.search.replace(/[.*+?^${}()|[\]\\]/g, "\\$&")})`, "iu");
}

function textBlock(text) {
  const pieces = view.search ? text.split(searched()) : [text];
  return element("pre", { tabIndex: 0 }, pieces.map((piece, place) => (place % 2 ? element("mark", {}, piece) : piece)));
}

function markList(task, doc, reply) {
  if (reply.marks === undefined) return element("p", { className: "note" }, "Without the data, it has no marks.");
  if (reply.marks === null) return element("p", { className: "note" }, "Another version scored this. Run rescore.");
  if (!reply.marks.length) return element("p", { className: "note" }, "No answer was found.");
  const items = reply.marks.map(([name, verdict], rank) => {
    const isBeyond = task.hasLabels && rank >= doc.gold.length;
    const words = isBeyond ? `${verdict}, after rank R` : verdict;
    return element("li", { className: verdict }, element("small", {}, words), name || "(empty)");
  });
  const missed = doc.gold.filter((gold) => !reply.marks.some(([name, verdict]) => name === gold && verdict === "hit"));
  return [
    element("ol", { className: "marks" }, items),
    task.hasLabels && missed.length > 0 && element("p", { className: "note" }, `Gold not found: ${missed.join("; ")}`),
  ];
}

function showDocument(task, doc, replies) {
  const names = [view.a, view.b].map((model, place) => `${"AB"[place]}: ${model}`);
  const sides = replies.map((reply, place) =>
    element(
      "section",
      { className: "reply" },
      element("h4", {}, names[place]),
      element("h5", {}, [`${task.metric} ${percent(reply.score)}`, ...reply.flags].join(" · ")),
      markList(task, doc, reply),
      element("h5", {}, "The reply"),
      textBlock(reply.reply),
    ),
  );
  const read = [...new Set(replies.map((reply) => reply.text))].filter((text) => text !== undefined);
  const texts = read.map((text, place) => {
    const heading = read.length > 1 ? `The text as ${"AB"[place]} read it` : "The text as it was read";
    return element("section", { className: "text" }, element("h5", {}, heading), textBlock(doc.texts[text]));
  });
  byId("document").replaceChildren(
    element("h4", {}, doc.id),
    element("h5", {}, doc.gold.length > 1 && task.hasLabels ? `Gold, R = ${doc.gold.length}` : "Gold"),
    element("ul", { className: "gold" }, doc.gold.map((gold) => element("li", {}, gold))),
    element("div", { className: "pair" }, sides),
    element("div", { className: "pair" }, texts),
  );
}

function listDocuments(found, repliesOf, count) {
  const buttons = found.slice(0, count).map((doc) => {
    const scores = repliesOf(doc).map((reply) => percent(reply.score)).join(" / ");
    const button = element("button", {}, element("span", {}, doc.id), element("span", {}, scores));
    button.setAttribute("aria-current", doc.id === view.doc);
    button.onclick = () => change({ doc: doc.id });
    return button;
  });
  const more = element("button", { onclick: () => listDocuments(found, repliesOf, 5 * count) }, "Show more");
  const list = byId("documents");
  const [place, hadFocus] = [list.scrollTop, list.contains(document.activeElement)];
  list.replaceChildren(...buttons, ...(found.length > count ? [more] : []));
  list.scrollTop = place;
  if (hadFocus) list.querySelector("[aria-current=true]")?.focus({ preventScroll: true });
}

function offer(name, options) {
  const select = byId("controls").elements[name];
  select.replaceChildren(...options.map(([text, value]) => new Option(text, value)));
  select.value = view[name];
}

async function render() {
  const asked = view;
  const named = tasks.filter((one) => one.task === asked.task);
  const task = named.find((one) => one.data === asked.data) ?? named[0] ?? tasks[0];
  const all = await documentsOf(task);
  if (asked !== view) return;
  const a = task.models.includes(asked.a) ? asked.a : task.models[0];
  const others = task.models.filter((model) => model !== a);
  const b = asked.b === "" || others.includes(asked.b) ? asked.b : (others[0] ?? "");
  const repliesOf = (doc) => [a, b].filter(Boolean).map((model) => doc.replies[task.models.indexOf(model)]);
  const labels = [...new Set(all.flatMap((doc) => labelsOf(doc, repliesOf(doc))))].sort((x, y) => x.localeCompare(y));
  const label = labels.includes(asked.label) ? asked.label : "";
  const show = FILTERS.has(asked.show) ? asked.show : "";
  view = { task: task.task, data: task.data, a, b, show, label, search: asked.search ?? "" };
  const found = all.filter((doc) => matches(doc, repliesOf(doc)));
  const place = Math.max(0, found.findIndex((doc) => doc.id === asked.doc));
  view.doc = found[place]?.id ?? "";

  const controls = byId("controls").elements;
  controls.task.selectedIndex = tasks.indexOf(task);
  offer("a", task.models.map((model) => [model, model]));
  offer("b", [["none", ""], ...others.map((model) => [model, model])]);
  offer("label", [["any", ""], ...labels.map((name) => [name, name])]);
  controls.show.value = show;
  if (controls.search.value !== view.search) controls.search.value = view.search;
  const held = all.length < task.total ? `${all.length} of the task's ${task.total}` : `all ${task.total}`;
  byId("count").textContent = `${found.length} match. The page holds ${held} documents.`;
  byId("chosen").hidden = all.length === task.total;
  byId("link").href = `#${new URLSearchParams(Object.entries(view).filter(([key, value]) => value || key === "b"))}`;
  listDocuments(found, repliesOf, LISTED_AT_ONCE * (Math.floor(place / LISTED_AT_ONCE) + 1));
  if (found.length) showDocument(task, found[place], repliesOf(found[place]));
  else byId("document").replaceChildren(element("p", {}, "No document matches."));
}

async function change(choices) {
  view = { ...view, ...choices };
  await render();
  history.replaceState(null, "", byId("link").href);
}

async function followLink() {
  const linked = Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
  view = linked.task ? linked : { ...view };
  await render();
  if (linked.task) byId("why").scrollIntoView();
}

function startBrowser() {
  const form = byId("controls");
  form.elements.task.append(...tasks.map((task) => new Option(task.title)));
  form.onsubmit = (event) => event.preventDefault();
  form.oninput = ({ target }) => {
    if (target.name !== "task") return change({ [target.name]: target.value });
    const { task, data } = tasks[target.selectedIndex];
    // A task with one model leaves B empty, which is no choice of the reader's.
    return change({ task, data, b: view.b || undefined });
  };
  byId("browser").hidden = false;
  addEventListener("hashchange", followLink);
  followLink();
}

addEventListener("click", onHeading);
addEventListener("keydown", onHeading);
addEventListener("resize", () => prepareTables(document));
document.addEventListener("toggle", (event) => prepareTables(event.target), true);
prepareTables(document);
if (tasks.length) startBrowser();
