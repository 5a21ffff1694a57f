export const $ = (id) => document.getElementById(id);

// Children that are strings become text, never markup.
export function el(name, properties = {}, ...children) {
  const element = Object.assign(document.createElement(name), properties);
  element.append(...children.flat().filter((child) => child || child === 0));
  return element;
}

export function shape(name, attributes, ...children) {
  const element = document.createElementNS($("overlay").namespaceURI, name);
  for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, value);
  element.append(...children.flat());
  return element;
}

export const tag = (word) => el("span", { className: `tag ${word}` }, word);
export const spoken = (kind) => kind.replaceAll("_", " ");

let fading;
// An error stays until it is clicked, or the next decision is stored.
export function say(text, isError = false) {
  Object.assign($("toast"), { value: text, hidden: false, className: isError ? "error" : "", onclick: () => ($("toast").hidden = true) });
  clearTimeout(fading);
  if (!isError) fading = setTimeout(() => ($("toast").hidden = true), 2500);
}

export async function api(path, body) {
  const options = body && { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const response = await fetch(`api/${path}`, options).catch(() => {
    throw new Error("the review server does not answer. Start it again with: linepatrol review");
  });
  if (response.ok) return response.json();
  const { detail } = await response.json().catch(() => ({ detail: response.statusText }));
  throw new Error(Array.isArray(detail) ? `${detail[0].loc.at(-1)}: ${detail[0].msg}` : detail);
}

// Resolves to the value of one of the options, or to undefined. `other` makes an option of what was typed.
export function choose(title, options, other) {
  const dialog = $("chooser"), input = dialog.querySelector("input"), list = dialog.querySelector("[role=listbox]");
  let shown, at, chosen;
  const pick = (option) => { chosen = option?.value; dialog.close(); };
  const draw = () => {
    list.replaceChildren(...shown.map((option, index) => el("div", { role: "option", ariaSelected: index === at, onclick: () => pick(option) },
      option.picture && el("img", { src: option.picture, alt: "", loading: "lazy" }), option.label)));
    if (!shown.length) list.append(el("p", { className: "soft" }, "There is nothing to choose from."));
    list.children[at]?.scrollIntoView({ block: "nearest" });
  };
  input.oninput = () => {
    const text = input.value.trim();
    shown = options.filter((option) => option.label.toLowerCase().includes(text.toLowerCase())).slice(0, 100);
    if (other && text && !shown.length) shown = [other(text)];
    at = 0;
    draw();
  };
  input.onkeydown = (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step) { at = (at + step + shown.length) % shown.length; draw(); }
    if (event.key === "Enter" && shown.length) pick(shown[at]);
    if (step || event.key === "Enter") event.preventDefault();
  };
  dialog.querySelector("h3").textContent = title;
  input.value = "";
  input.oninput();
  dialog.showModal();
  return new Promise((resolve) => (dialog.onclose = () => { input.blur(); resolve(chosen); }));
}
