// Keys that work on every page. An element names its key in data-key, and j and k walk the data-stop elements.
function step(direction) {
  const stops = [...document.querySelectorAll("[data-stop]")].filter((stop) => !stop.closest("[hidden]"));
  const here = stops.findIndex((stop) => (stop.closest("details, li") ?? stop).contains(document.activeElement));
  const inView = stops.findIndex((stop) => stop.getBoundingClientRect().bottom > 0);
  const next = stops[here < 0 ? inView : here + direction];
  next?.focus({ preventScroll: true });
  (next?.closest("details") ?? next)?.scrollIntoView({ block: next.matches("a") ? "nearest" : "start" });
}

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.matches("input:not([type=checkbox]), textarea, select")) return;
  const named = document.querySelector(`[data-key="${CSS.escape(event.key)}"]`);
  if (event.key === "j" || event.key === "k") step(event.key === "j" ? 1 : -1);
  else if (named?.matches("input, textarea")) named.focus();
  else if (named) named.click();
  else return;
  event.preventDefault();
});

document.querySelector(".search")?.addEventListener("change", (event) => {
  if (event.target.matches("select")) event.currentTarget.submit();
});
