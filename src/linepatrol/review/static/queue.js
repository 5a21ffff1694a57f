// The left-hand side: the list to work through. Its order holds still while decisions are made.
import { $, el, tag } from "./dom.js";

const SEVERITIES = ["critical", "high", "medium", "low"];
export const state = { tab: "defects", defects: new Map(), photos: [], passed: new Set(), ids: [] };
const rows = new Map();
let selected, onPick;

export const gravest = (a, b) =>
  SEVERITIES.indexOf(a.severity) - SEVERITIES.indexOf(b.severity) || (b.confidence ?? 1) - (a.confidence ?? 1) || a.id.localeCompare(b.id);

function content(item) {
  if (item.path) return [el("b", {}, item.path), state.passed.has(item.id) ? el("i", { className: "confirmed" }, "✓") : el("i"), el("small", {}, item.place)];
  const sign = { confirmed: "✓", rejected: "✕", repaired: "repaired" }[item.verdict];
  return [el("b", {}, item.what), el("i", { className: item.verdict, title: item.verdict }, sign), el("small", {}, item.place), tag(item.severity)];
}

export function rebuild(keep) {
  const wanted = Object.fromEntries(new FormData($("filters"))), text = wanted.text.trim().toLowerCase(), ofDefects = state.tab === "defects";
  const all = ofDefects ? [...state.defects.values()].sort(gravest) : state.photos.filter((photo) => (state.tab === "quiet" ? !photo.findings : photo.unassessed));
  const exact = all.some((item) => item.place.toLowerCase() === text);
  const fits = (item) => (exact ? item.place.toLowerCase() === text : `${item.place} ${item.path ?? item.id}`.toLowerCase().includes(text))
    && (!ofDefects || ["verdict", "severity", "kind"].every((name) => !wanted[name] || item[name] === wanted[name]));
  const items = all.filter((item) => item.id === keep || fits(item));
  rows.clear();
  for (const item of items) rows.set(item.id, el("div", { role: "option", onclick: () => onPick(item.id) }, content(item)));
  state.ids = items.map((item) => item.id);
  $("list").replaceChildren(...rows.values());
  for (const tab of $("tabs").children) tab.ariaSelected = tab.dataset.tab === state.tab;
  for (const select of $("filters").querySelectorAll("select")) select.hidden = !ofDefects;
}

export function update(items) {
  for (const item of items) rows.get(item.id)?.replaceChildren(...content(item));
  const done = [...state.defects.values()].filter((defect) => defect.verdict !== "unreviewed").length;
  Object.assign($("progress"), { max: state.defects.size || 1, value: done });
  $("progress-text").textContent = `${done} of ${state.defects.size} reviewed`;
}

export function select(id) {
  if (selected) selected.ariaSelected = false;
  if ((selected = rows.get(id))) selected.ariaSelected = true;
  selected?.scrollIntoView({ block: "nearest" });
}

export const whenPicked = (handler) => (onPick = handler);
