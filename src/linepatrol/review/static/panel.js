// The right-hand side: what is known of one defect or one photo.
import { $, el, shape, spoken, tag } from "./dom.js";

const key = (name) => el("kbd", {}, name);
const button = (label, name, className = "") => {
  const made = el("button", { className }, label, " ", key(name.toUpperCase()));
  made.dataset.key = name;
  return made;
};
const picture = (src) => el("img", { src: src ?? "data:,", alt: "" });
const steps = () => el("div", {}, button("Back", "k"), button("Next", "j"), button("Undo", "u"));

function curves({ strip, strip_span: span, curves }) {
  return el("figure", { className: "curves" }, picture(strip), shape("svg", { viewBox: "0 0 1000 100", preserveAspectRatio: "none" },
    shape("rect", { x: 1000 * span[0], width: 1000 * (span[1] - span[0]), height: 100 }),
    Object.entries(curves).map(([name, points]) => shape("polyline", { points, class: name }))));
}

function fields(defect, save) {
  const strands = defect.kind === "broken_strand", number = strands ? "strands" : "count";
  const field = (label, shortcut, name, properties, wide) => {
    const input = el("input", { id: `field-${shortcut}`, name, autocomplete: "off", ...properties });
    input.onchange = () => input.reportValidity() && save({ [name]: input.type === "number" ? Number(input.value) : input.value.trim() });
    return el("label", { className: wide ? "wide" : "" }, label, " ", key(shortcut.toUpperCase()), input);
  };
  const text = (name) => ({ value: defect.entered[name] ?? "", maxLength: name === "note" ? 2000 : 60 });
  return el("div", { className: "fields" },
    field(strands ? "Strands" : "Discs", "n", number, { type: "number", min: 1, max: 200, value: defect.entered[number] || "", placeholder: strands ? "?" : defect.count, disabled: defect.kind === "surface_damage" }),
    field("Circuit", "i", "circuit", text("circuit")), field("Phase", "p", "phase", text("phase")), field("Note", "o", "note", text("note"), true));
}

export function showDefect(defect, at, suggested, { save, pickSighting, merge }) {
  const sighting = defect.sightings[at], order = defect.order, several = defect.sightings.length > 1;
  const typing = $("panel").dataset.id === defect.id && document.activeElement.closest("#panel input");
  const kept = typing && $("panel").querySelector(".fields");
  const parts = [
    el("h2", {}, defect.what),
    el("p", {}, tag(defect.severity), " ", tag(defect.verdict), " ", el("code", {}, defect.id)),
    el("div", { className: "lead" }, el("img", { className: "crop", id: "crop", src: sighting.crop ?? "data:,", alt: "Close view" }), el("div", {},
      el("b", {}, defect.place), el("p", {}, `${order.Action}, by ${order.Due}.`), el("small", {}, `Rule: ${order.Rule}.`))),
    el("p", { className: "soft" }, [sighting.disc || sighting.size, defect.confidence ? `confidence ${sighting.confidence.toFixed(2)}` : "marked by a reviewer"].filter(Boolean).join(" · ")),
    sighting.strip && sighting.strip_span ? curves(sighting) : el("span"),
    el("div", { className: "row" }, button("Kind", "t"), button("Severity", "s"), button("Repaired", "r"), button("Merge", "m")),
    kept || fields(defect, save),
    several && el("h3", {}, `Seen in ${defect.sightings.length} pictures `, key("["), key("]"), button("Split this one off", "l")),
    several && el("div", { className: "thumbs", id: "sightings" }, defect.sightings.map((one, index) =>
      el("button", { ariaPressed: index === at, title: one.photo.path, onclick: () => pickSighting(index) }, picture(one.crop)))),
    suggested.length && el("h3", { className: "caution" }, "May be the same defect"),
    suggested.length && el("div", { className: "thumbs" }, suggested.map((other) => el("button", { title: other.id, onclick: merge }, picture(other.crop)))),
    ...defect.history.map((one) => el("p", { className: "history" }, `${one.by}, ${new Date(one.at).toLocaleString([], { dateStyle: "medium", timeStyle: "short" })}: ${spoken(one.what)}`)),
  ].filter(Boolean);
  // What somebody is typing stays where it is, and keeps the focus.
  if (kept) {
    for (const child of [...$("panel").children]) if (child !== kept) child.remove();
    kept.before(...parts.slice(0, parts.indexOf(kept)));
    kept.after(...parts.slice(parts.indexOf(kept) + 1));
  } else $("panel").replaceChildren(...parts);
  $("panel").dataset.id = defect.id;
  $("actions").replaceChildren(el("div", {}, button("Confirm", "c", "yes"), button("Reject", "x", "no")), steps());
}

export function showPhoto(photo, defects, passed, open) {
  const parts = (name, own) => (own.length ? own.map((part, index) => el("p", { className: part.assessable ? "" : "caution" },
    `${name} ${index + 1}: ${part.assessable ? "assessed" : `not assessed, ${part.reason}`}`)) : [el("p", { className: "soft" }, `No ${name.toLowerCase()} was found.`)]);
  $("panel").replaceChildren(
    el("h2", {}, photo.path), el("p", {}, el("b", {}, photo.place), el("small", {}, ` by ${photo.how}`)),
    el("p", {}, passed ? el("span", { className: "tag confirmed" }, "nothing missed") : tag("unreviewed")),
    el("h3", {}, "Strings"), ...parts("String", photo.strings), el("h3", {}, "Conductors"), ...parts("Conductor", photo.conductors),
    ...(defects.length ? [el("h3", {}, "Defects in this photo"), el("div", { className: "thumbs" },
      defects.map((defect) => el("button", { title: defect.what, onclick: () => open(defect.id) }, picture(defect.crop))))] : []));
  $("panel").dataset.id = photo.photo_id;
  $("actions").replaceChildren(el("div", {}, button("Nothing missed", "c", "yes"), button("Draw a defect", "d")), steps());
}

export function showNothing() {
  $("panel").replaceChildren(el("h2", {}, "Nothing here"), el("p", { className: "soft" }, "Nothing in this list fits the filters."));
  $("panel").dataset.id = "";
  $("actions").replaceChildren();
}
