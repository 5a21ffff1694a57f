// The whole photo, with pan and zoom. Its small copy shows at once, and the original over it when that is decoded.
import { $, shape } from "./dom.js";

const box = $("viewer");
let photo, focus, scale = 1, x = 0, y = 0, drawn, onDrawn, loading;

const fitting = () => Math.min(box.clientWidth / photo.width, box.clientHeight / photo.height);
const toPhoto = (event) => {
  const { left, top } = box.getBoundingClientRect();
  return [x + (event.clientX - left - box.clientWidth / 2) / scale, y + (event.clientY - top - box.clientHeight / 2) / scale];
};
const rect = ([x0, y0, x1, y1], name, margin = 0) =>
  shape("rect", { x: x0 - margin, y: y0 - margin, width: x1 - x0 + 2 * margin, height: y1 - y0 + 2 * margin, class: name });

function place() {
  if (!photo) return;
  scale = Math.min(Math.max(scale, fitting()), Math.max(8, fitting()));
  const within = (value, size, room) => Math.min(Math.max(value, Math.min(room / 2, size / 2)), Math.max(size - room / 2, size / 2));
  [x, y] = [within(x, photo.width, box.clientWidth / scale), within(y, photo.height, box.clientHeight / scale)];
  $("canvas").style.transform = `translate(${box.clientWidth / 2 - x * scale}px, ${box.clientHeight / 2 - y * scale}px) scale(${scale})`;
  $("canvas").style.setProperty("--pen", `${1 / scale}px`);
}

export function show(shown, sighting) {
  cancelDrawing();
  $("canvas").hidden = !shown;
  if (shown?.photo_id !== photo?.photo_id) load(shown);
  [photo, focus] = [shown, sighting?.box];
  if (!photo) return;
  Object.assign($("canvas").style, { width: `${photo.width}px`, height: `${photo.height}px` });
  const state = (part) => (part.assessable ? "assessed" : "lacking");
  $("overlay").replaceChildren(
    ...photo.strings.flatMap((string) => string.polygons.map((points) => shape("polygon", { points, class: state(string) }))),
    ...(sighting ? [] : photo.conductors.map((conductor) => shape("polyline", { points: conductor.axis, class: state(conductor) }))),
    ...(sighting ? [...sighting.polygons.map((points) => shape("polygon", { points, class: "mask" })), rect(focus, "finding", 6)] : []),
  );
  frame(Boolean(focus));
}

function load(shown) {
  clearTimeout(loading);
  $("full").hidden = true;
  $("full").removeAttribute("src");
  $("small").hidden = !shown?.preview;
  if (shown?.preview) $("small").src = shown.preview;
  // Somebody who holds a key down should not set off a download for every photo.
  if (shown) loading = setTimeout(() => ($("full").src = `originals/${shown.photo_id}`), shown.preview ? 120 : 0);
}
$("full").onload = () => $("full").decode().then(() => { $("full").hidden = false; $("moved").hidden = true; }, () => {});
$("full").onerror = () => {
  if ($("full").src) fetch($("full").src).then((answer) => ($("moved").hidden = answer.status !== 404), () => {});
};
export const reload = () => load(photo);

function frame(close) {
  [x, y, scale] = [photo.width / 2, photo.height / 2, 0];
  if (close) {
    const [x0, y0, x1, y1] = focus;
    [x, y, scale] = [(x0 + x1) / 2, (y0 + y1) / 2, Math.min(box.clientHeight / (9 * Math.max(x1 - x0, y1 - y0)), 2)];
  }
  place();
}
export const toggleWhole = () => photo && frame(focus && scale <= fitting() * 1.01);
export const toggleMarks = () => $("overlay").classList.toggle("off");
export function zoom(factor) { scale *= factor; place(); }
export function pan(dx, dy) { x += (60 * dx) / scale; y += (60 * dy) / scale; place(); }

export const isDrawing = () => Boolean(onDrawn);
export function draw(then) {
  onDrawn = then;
  $("drawing").hidden = false;
  box.classList.add("drawing");
  setDrawn([x - 30 / scale, y - 30 / scale, x + 30 / scale, y + 30 / scale]);
}
function setDrawn([x0, y0, x1, y1]) {
  drawn = [Math.min(x0, x1), Math.min(y0, y1), Math.max(x0, x1), Math.max(y0, y1)];
  $("overlay").querySelector(".drawn")?.remove();
  $("overlay").append(rect(drawn, "drawn"));
}
export function nudge(dx, dy, sizing) {
  const [x0, y0, x1, y1] = drawn, [right, down] = [(8 * dx) / scale, (8 * dy) / scale];
  setDrawn([x0 + right * !sizing, y0 + down * !sizing, x1 + right, y1 + down]);
}
export function finishDrawing() {
  const then = onDrawn;
  onDrawn = null;
  then(drawn).finally(cancelDrawing);
}
export function cancelDrawing() {
  onDrawn = null;
  $("drawing").hidden = true;
  box.classList.remove("drawing");
  $("overlay").querySelector(".drawn")?.remove();
}

box.addEventListener("wheel", (event) => {
  event.preventDefault();
  if (!photo) return;
  const before = toPhoto(event);
  zoom(Math.exp(-event.deltaY * (event.deltaMode ? 0.08 : 0.002)));
  const after = toPhoto(event);
  [x, y] = [x + before[0] - after[0], y + before[1] - after[1]];
  place();
}, { passive: false });
box.addEventListener("pointerdown", (down) => {
  const start = toPhoto(down);
  let dragged = false;
  box.setPointerCapture(down.pointerId);
  box.onpointermove = (event) => {
    const now = toPhoto(event);
    dragged = true;
    if (onDrawn) return setDrawn([...start, ...now]);
    [x, y] = [x + start[0] - now[0], y + start[1] - now[1]];
    place();
  };
  box.onpointerup = () => { box.onpointermove = null; if (onDrawn && dragged) finishDrawing(); };
});
box.addEventListener("dblclick", toggleWhole);
new ResizeObserver(place).observe(box);
