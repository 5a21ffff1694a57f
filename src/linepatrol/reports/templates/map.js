// Draws pins in a box. Drag to pan; the buttons, or the wheel with Ctrl, zoom. Returns a function that marks one pin.
function drawMap(box, pins, onPick) {
  const make = (parent, name, attributes = {}, text = "") => {
    const element = document.createElementNS(box.namespaceURI.replace("1999/xhtml", "2000/svg"), name);
    for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, value);
    element.textContent = text;
    return parent.appendChild(element);
  };
  box.replaceChildren();
  const svg = make(box, "svg", { role: "img", "aria-label": "Map of the towers" });
  const marks = pins.map((pin) => {
    const mark = make(svg, "g", { class: `pin ${pin.severity} ${pin.lacking ? "lacking" : ""}` });
    make(mark, "title", {}, pin.title);
    if (pin.span) make(mark, "path", { d: "M0-7 7 0 0 7-7 0Z" });
    else make(mark, "circle", { r: pin.severity ? 8 : 6 });
    mark.label = make(mark, "text", { y: -13 }, pin.span ? "" : pin.label);
    mark.addEventListener("click", () => onPick(pin));
    return mark;
  });
  const bar = make(svg, "path", { class: "scale" }), barText = make(svg, "text", { x: 14, class: "scale" });
  const range = (key) => [Math.min(...pins.map((pin) => pin[key])), Math.max(...pins.map((pin) => pin[key]))];
  const [[x0, x1], [y0, y1]] = [range("x"), range("y")];
  let x = (x0 + x1) / 2, y = (y0 + y1) / 2, zoom = 1;
  const scale = () => zoom * Math.min((box.clientWidth - 80) / Math.max(x1 - x0, 100), (box.clientHeight - 64) / Math.max(y1 - y0, 100));
  const draw = () => {
    const perMetre = scale(), [width, height] = [box.clientWidth, box.clientHeight], labelled = new Set();
    for (let index = pins.length - 1; index >= 0; index--) {
      const left = width / 2 + (pins[index].x - x) * perMetre, top = height / 2 + (pins[index].y - y) * perMetre;
      const cell = `${Math.round(left / 44)} ${Math.round(top / 26)}`;
      marks[index].setAttribute("transform", `translate(${left} ${top})`);
      marks[index].label.style.display = labelled.has(cell) ? "none" : "";
      if (!pins[index].span) labelled.add(cell);
    }
    const metres = 10 ** Math.floor(Math.log10(140 / perMetre));
    bar.setAttribute("d", `M14 ${height - 16}v5h${metres * perMetre}v-5`);
    barText.setAttribute("y", height - 20);
    barText.textContent = metres >= 1000 ? `${metres / 1000} km` : `${metres} m`;
  };
  const zoomBy = (factor) => { zoom = Math.min(Math.max(zoom * factor, 0.5), 5000); draw(); };
  for (const [text, factor] of [["+", 2], ["−", 0.5]]) {
    const button = box.appendChild(Object.assign(document.createElement("button"), { textContent: text, type: "button" }));
    button.addEventListener("click", () => zoomBy(factor));
  }
  svg.addEventListener("wheel", (event) => { if (event.ctrlKey) { event.preventDefault(); zoomBy(event.deltaY < 0 ? 1.3 : 1 / 1.3); } });
  svg.addEventListener("pointermove", (event) => {
    if (event.buttons) { x -= event.movementX / scale(); y -= event.movementY / scale(); draw(); }
  });
  new ResizeObserver(() => box.clientWidth && draw()).observe(svg);
  return (site) => marks.forEach((mark, index) => mark.classList.toggle("here", pins[index].site === site));
}
