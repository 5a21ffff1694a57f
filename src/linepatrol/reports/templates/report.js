const filters = document.getElementById("filters");
function filter() {
  const wanted = Object.fromEntries(new FormData(filters)), text = wanted.text.trim().toLowerCase();
  let shown = 0, all = 0;
  for (const site of document.querySelectorAll(".site")) {
    const cards = [...site.querySelectorAll(".defect")];
    for (const card of cards) {
      const fits = ["severity", "kind", "verdict"].every((key) => !wanted[key] || card.dataset[key] === wanted[key]);
      card.hidden = !(fits && `${site.dataset.title} ${card.id}`.toLowerCase().includes(text));
      shown += !card.hidden;
    }
    site.hidden = cards.every((card) => card.hidden);
    all += cards.length;
  }
  filters.querySelector("output").value = shown < all ? `Showing ${shown} of ${all}` : "";
}
filters?.addEventListener("input", filter);
filters?.addEventListener("submit", (event) => event.preventDefault());
addEventListener("hashchange", () => {
  const target = document.querySelector(":target");
  if (target?.closest("[hidden]")) { filters.reset(); filter(); target.scrollIntoView(); }
});
if (pins.length) drawMap(document.getElementById("map"), pins, (pin) => { location.hash = `site-${pin.site}`; });
