// Keys and decisions. The page moves on at once, and comes back to a decision that could not be stored.
import { $, api, choose, el, say, spoken } from "./dom.js";
import * as panel from "./panel.js";
import * as queue from "./queue.js";
import * as viewer from "./viewer.js";

const { state } = queue, details = new Map(), undoable = JSON.parse(sessionStorage.undoable ?? "[]");
// A tab's own edits must not count as somebody else's: this maps a revision to the one that its edit made.
const successors = new Map();
let overview, version = "", wanted, shown, at = 0, markPin = () => {}, work = Promise.resolve(), waiting = 0;

const onDefects = () => state.tab === "defects";
const photo = () => (shown?.sightings ? shown.sightings[at].photo : shown);
const inTurn = (job) => (work = work.then(job).catch((error) => say(error.message, true)));

function detail(id) {
  const path = `${onDefects() ? "defects" : "photos"}/${id}`;
  if (!details.has(id)) details.set(id, api(path).catch((error) => { details.delete(id); throw error; }));
  return details.get(id);
}

async function open(id, keepView = false) {
  wanted = id;
  queue.select(id);
  const loaded = id && (await detail(id).catch((error) => say(error.message, true)));
  if (wanted !== id) return;
  const before = photo()?.photo_id;
  at = keepView ? Math.max(loaded?.sightings?.findIndex((one) => one.photo.photo_id === before) ?? 0, 0) : 0;
  shown = loaded;
  render(keepView && photo()?.photo_id === before);
  history.replaceState(null, "", onDefects() && id ? `#${id}` : "#");
  const index = state.ids.indexOf(id);
  for (const next of state.ids.slice(index + 1, index + 3)) {
    detail(next).then(({ sightings: [first] = [] }) => [first?.crop, first?.strip, first?.photo.preview].forEach((src) => src && (new Image().src = src)), () => {});
  }
}

function render(keepView) {
  if (!keepView) viewer.show(photo(), shown?.sightings?.[at]);
  $("caption").textContent = shown ? photo().path : "";
  markPin(shown?.place);
  if (!shown) panel.showNothing();
  else if (shown.sightings) {
    const defect = shown, suggested = shown.suggested.map((id) => state.defects.get(id)).filter(Boolean);
    panel.showDefect(defect, at, suggested, { save: (changes) => set(changes, defect), pickSighting, merge });
  } else {
    const own = [...state.defects.values()].filter((defect) => defect.photos.includes(shown.photo_id));
    panel.showPhoto(shown, own, state.passed.has(shown.photo_id), goTo);
  }
}

function goTo(id, tab = "defects") {
  if (state.tab !== tab || !state.ids.includes(id)) { state.tab = tab; queue.rebuild(id); }
  return open(id);
}
function pickSighting(index) { at = (index + shown.sightings.length) % shown.sightings.length; render(); }
function step(by) {
  const next = state.ids[state.ids.indexOf(wanted) + by];
  if (next) open(next);
  return next;
}

// Returns whether the defect on show has changed.
async function sync() {
  const news = await api(`changes?since=${version}`), before = state.defects.get(wanted)?.revision;
  const reshaped = news.whole || news.gone.length || news.changed.some((defect) => !state.defects.has(defect.id));
  if (news.whole) { state.defects.clear(); details.clear(); }
  for (const id of news.gone) state.defects.delete(id);
  for (const defect of news.changed) { state.defects.set(defect.id, defect); details.delete(defect.id); }
  const passes = state.photos.filter(({ id }) => state.passed.has(id) !== news.passed.includes(id));
  [version, state.passed, $("new-photos").hidden] = [news.version, new Set(news.passed), !news.new_photos];
  if (reshaped && onDefects()) { queue.rebuild(wanted); queue.select(wanted); }
  queue.update([...news.changed, ...passes]);
  if (news.changed.length) colourMap();
  if (onDefects() && wanted && !state.defects.has(wanted)) await open(state.ids[0]);
  else if (wanted && (!details.has(wanted) || passes.length) && !document.activeElement.closest("dialog")) await open(wanted, true);
  return before !== state.defects.get(wanted)?.revision;
}

function colourMap() {
  const gravest = new Map();
  for (const defect of [...state.defects.values()].sort(queue.gravest).reverse()) {
    if (["unreviewed", "confirmed"].includes(defect.verdict)) gravest.set(defect.place, defect.severity);
  }
  const pins = overview.pins.map((pin) => ({ ...pin, title: pin.site, severity: gravest.get(pin.site) ?? "" }));
  if (String(pins.map((pin) => pin.severity)) === $("map").drawn) return;
  Object.assign($("map"), { hidden: !pins.length, drawn: String(pins.map((pin) => pin.severity)) });
  if (pins.length) markPin = drawMap($("map"), pins, (pin) => { $("filters").text.value = $("filters").text.value === pin.site ? "" : pin.site; refilter(); });
  markPin(shown?.place);
}

async function load() {
  [overview, state.photos] = await Promise.all([api("overview"), api("photos")]);
  $("survey").textContent = `${overview.name} · ${overview.flown}`;
  $("limits").textContent = [...overview.cautions, overview.limits].join(" ");
  const kind = $("filters").kind.value;
  $("filters").kind.replaceChildren(new Option("Kind", ""), ...overview.kinds.map((one) => new Option(spoken(one), one, false, one === kind)));
  details.clear();
  $("map").drawn = null;
  await sync();
  colourMap();
}

function decide(request, done, defects = []) {
  const by = $("reviewer").value.trim(), from = { id: defects[0]?.id ?? wanted, tab: state.tab };
  if (!by) { $("reviewer").focus(); say("Enter your name first: each decision is stored with it."); return false; }
  waiting++;
  inTurn(async () => {
    const latest = (revision) => (successors.has(revision) ? latest(successors.get(revision)) : revision);
    const sent = defects.map(({ id, revision }) => ({ id, revision: latest(revision) }));
    try {
      const undoes = request.action === "undo" ? undoable.at(-1) : undefined;
      if (request.action === "undo" && !undoes) return say("Nothing of yours is left to undo.");
      const stored = await api("decisions", { ...request, by, defects: sent, undoes: undoes?.decision }).finally(() => undoes && undoable.pop());
      if (undoes) successors.clear();
      else undoable.push({ ...from, decision: stored.decision });
      sessionStorage.undoable = JSON.stringify(undoable.slice(-200));
      if (request.action === "set" && stored.revision) successors.set(sent[0].revision, stored.revision);
      if (request.action === "move" || undoes) await load();
      else await sync();
      if (undoes?.tab && undoes.tab !== "defects") await goTo(undoes.id, undoes.tab);
      else if (stored.defect && request.action !== "set" && onDefects()) await goTo(stored.defect);
      else if (!onDefects()) await open(wanted, true);
      say(done);
    } catch (error) {
      successors.clear();
      await sync().then(() => (from.tab !== "defects" || state.defects.has(from.id)) && goTo(from.id, from.tab)).catch(() => {});
      throw new Error(`Not stored: ${error.message}`);
    } finally {
      waiting--;
    }
  });
  return true;
}

const set = (changes, defect = shown) => decide({ action: "set", changes }, `${defect.id}: ${changes.verdict ?? "stored"}`, [defect]);
const judge = (verdict) => set({ verdict }) && step(1);
const kinds = () => overview.kinds.map((kind) => ({ label: spoken(kind), value: kind }));
const newKind = (text) => ({ label: `A new kind: ${text}`, value: text.toLowerCase().replaceAll(/\s+/g, "_").slice(0, 60) });

async function pickAndSet(title, name, options, other) {
  const defect = shown, value = await choose(title, options, other);
  if (value !== undefined) set({ [name]: value }, defect);
}

async function merge() {
  const defect = shown, near = (other) => (defect.suggested.includes(other.id) ? defect.suggested.indexOf(other.id) : other.place === defect.place ? 100 : 200);
  const others = [...state.defects.values()].filter((other) => (other.kind === defect.kind || near(other) < 100) && !other.photos.some((id) => defect.photos.includes(id))).sort((a, b) => near(a) - near(b));
  const other = await choose(`Which defect is the same as ${defect.id}?`, others.map((one) =>
    ({ label: `${one.id} · ${one.what} · ${one.place} · ${one.verdict}${near(one) < 100 ? " · suggested" : ""}`, picture: one.crop, value: one })));
  if (other) decide({ action: "merge" }, "Merged", [defect, other]);
}

async function move() {
  const { photo_id, place: was_at, path } = photo(), others = overview.places.filter(({ title }) => title !== was_at);
  const place = await choose(`Move ${path} from ${was_at} to`, others.map(({ title, place }) => ({ label: title, value: place })),
    (name) => ({ label: `A new tower: ${name}`, value: { name } }));
  if (place) decide({ action: "move", photo_id, place, was_at }, "Moved");
}

function draw() {
  const { photo_id } = photo();
  viewer.draw(async (box) => {
    const kind = await choose("What is it?", kinds(), newKind);
    if (kind) decide({ action: "draw", photo_id, box, changes: { kind } }, "Added, as confirmed");
  });
}

const field = (name) => () => $(`field-${name}`).select();
const DEFECT = "defect", PHOTO = "photo";
// Key, what it does, and what must be on show for it.
const KEYS = [
  ["c", "Confirm; on a photo, nothing was missed", PHOTO, () => (shown.sightings ? judge("confirmed") : decide({ action: "pass", photo_id: shown.photo_id }, "Nothing missed") && step(1))],
  ["x", "Reject", DEFECT, () => judge("rejected")],
  ["r", "Record a repair", DEFECT, () => judge("repaired")],
  ["j", "Next (or →, ↓)", null, () => step(1)],
  ["k", "Back (or ←, ↑)", null, () => step(-1)],
  ["u", "Undo (or Ctrl-Z)", null, () => decide({ action: "undo" }, "Undone")],
  ["t", "Change the kind", DEFECT, () => pickAndSet("What is it?", "kind", kinds(), newKind)],
  ["s", "Change the severity", DEFECT, () => pickAndSet("How severe is it?", "severity",
    [...["critical", "high", "medium", "low"].map((value) => ({ label: value, value })), { label: "by the rules", value: "" }])],
  ["n", "Number of discs or strands", DEFECT, field("n")],
  ["i", "Circuit", DEFECT, field("i")],
  ["p", "Phase", DEFECT, field("p")],
  ["o", "Note", DEFECT, field("o")],
  ["]", "Next sighting", DEFECT, () => pickSighting(at + 1)],
  ["[", "Sighting before", DEFECT, () => pickSighting(at - 1)],
  ["m", "Merge with another defect", DEFECT, merge],
  ["l", "Split this sighting off", DEFECT, () => decide({ action: "split", photo_id: photo().photo_id }, "Split", [shown])],
  ["w", "Move the photo to another tower", PHOTO, move],
  ["d", "Draw a missed defect", PHOTO, draw],
  ["f", "Whole photo, or close", PHOTO, viewer.toggleWhole],
  ["h", "Hide or show the marks", PHOTO, viewer.toggleMarks],
  ["+", "Zoom in; Shift and an arrow pans", PHOTO, () => viewer.zoom(1.4)],
  ["-", "Zoom out", PHOTO, () => viewer.zoom(1 / 1.4)],
  ["1", "Defects", null, () => showTab("defects")],
  ["2", "Photos with no finding", null, () => showTab("quiet")],
  ["3", "Strings that were not assessed", null, () => showTab("unassessed")],
  ["/", "Search", null, () => $("filters").text.select()],
  ["?", "These keys", null, () => $("help").showModal()],
];

function press(name) {
  const [, , needs, act] = KEYS.find(([key]) => key === name) ?? [];
  // A decision is only ever about what is on the screen.
  const ready = shown && (shown.id ?? shown.photo_id) === wanted && (needs === PHOTO || shown.sightings);
  if (act && (!needs || ready)) act();
  return Boolean(act);
}

const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
addEventListener("keydown", (event) => {
  const arrow = ARROWS[event.key], name = event.key.toLowerCase();
  if (document.querySelector("dialog[open]") || event.defaultPrevented) return;
  if (event.target.matches("input, select") && !event.target.closest("dialog")) {
    if (event.key === "Escape" && event.target.closest(".fields")) { event.target.onchange = null; event.target.blur(); render(true); }
    else if (event.key === "Escape" || (event.key === "Enter" && !event.target.closest("#moved"))) event.target.blur();
    return;
  }
  if (event.ctrlKey || event.metaKey || event.altKey) {
    if (name === "z" && !event.shiftKey) press("u");
    return;
  }
  if (viewer.isDrawing()) {
    if (arrow) viewer.nudge(...arrow, event.shiftKey);
    else if (name === "enter") viewer.finishDrawing();
    else if (name === "escape") viewer.cancelDrawing();
  } else if (arrow) event.shiftKey ? viewer.pan(...arrow) : step(arrow[0] + arrow[1]);
  else if ((event.repeat && "cxrul".includes(name)) || !press(name === "=" ? "+" : name)) return;
  event.preventDefault();
});
addEventListener("click", (event) => {
  const { key, tab } = event.target.closest("button")?.dataset ?? {};
  if (key) press(key);
  if (tab) showTab(tab);
  if (event.target === $("help")) $("help").close();
  if (!event.target.closest("#downloads summary")) $("downloads").open = false;
});
addEventListener("beforeunload", (event) => waiting && event.preventDefault());

function refilter() { queue.rebuild(); open(state.ids.includes(wanted) ? wanted : state.ids[0]); }
function showTab(tab) { state.tab = tab; refilter(); }

queue.whenPicked(open);
$("filters").oninput = refilter;
$("filters").onchange = (event) => event.target.matches("select") && event.target.blur();
$("filters").onsubmit = (event) => event.preventDefault();
$("reviewer").value = localStorage.reviewer ?? "";
$("reviewer").oninput = () => (localStorage.reviewer = $("reviewer").value);
$("help").querySelector("dl").append(...KEYS.flatMap(([key, text]) => [el("dt", {}, el("kbd", {}, key.toUpperCase())), el("dd", {}, text)]));
$("new-photos").querySelector("button").onclick = () => inTurn(async () => { say("Placing the new photos…"); await api("new-photos", {}); await load(); refilter(); });
$("moved").onsubmit = (event) => {
  event.preventDefault();
  inTurn(async () => { await api("photo-folder", { path: $("moved").path.value }); document.activeElement.blur(); viewer.reload(); say("Found them."); });
};
$("downloads").querySelector("div").onclick = (event) => {
  const link = event.target.closest("a");
  if (link && waiting) { event.preventDefault(); work.then(() => link.click()); }
};

await inTurn(async () => {
  const asked = location.hash.slice(1);
  await load();
  await open(state.defects.has(asked) ? asked : state.ids.find((id) => state.defects.get(id).verdict === "unreviewed") ?? state.ids[0]);
  if (!$("reviewer").value) $("reviewer").focus();
});
setInterval(() => {
  if (waiting || document.hidden || document.activeElement.closest("#panel input, dialog")) return;
  // A failed poll must not take the place of "Not stored".
  const failed = (error) => ($("toast").hidden || $("toast").className !== "error") && say(error.message, true);
  inTurn(() => sync().then((changed) => changed && say("Somebody else has just changed this defect."), failed));
}, 4000);
