// The files view: load diffs as they scroll into view, select lines, ask why, and write notes.
const page = document.querySelector(".files");
const { address, root, head, base, pull, notes } = page.dataset;
const csrf = document.querySelector("[name=csrf]")?.value;
const draftPrefix = `draft ${address} `;
let anchor = null;
let cursor = null;

const fromTemplate = (id) => document.getElementById(id).content.firstElementChild.cloneNode(true);
const query = (values) => new URLSearchParams(Object.entries(values).filter(([, value]) => value));
const sideOf = (row) => (row.classList.contains("removed") ? "LEFT" : "RIGHT");
const numberOf = (row, side) => Number(row.cells[side === "LEFT" ? 0 : 1].textContent);
const linesOf = (element) => [...element.closest(".file").querySelectorAll(".line")];

// The server escapes everything in a fragment, and sends its errors as fragments too.
async function fragment(url) {
  const holder = document.createElement("div");
  holder.innerHTML = await fetch(url, { headers: { "X-Fragment": "1" } }).then((answer) => answer.text(), () => "");
  return holder.querySelector(".file-body, .why, .empty") ?? Object.assign(holder, { className: "remark", textContent: "The service did not answer." });
}

async function load(file) {
  const { path, whole } = file.dataset;
  const body = await fragment(`${address}/file?${query({ path, head, pull, whole })}`);
  if (body.matches(".file-body")) file.lastElementChild.replaceWith(body);
  else file.querySelector(":scope > summary").after(body);
  restoreDrafts(file);
}

// Two at a time, which is what the service allows a visitor who is not signed in.
const queues = [Promise.resolve(), Promise.resolve()];
const near = new Set();
const watcher = new IntersectionObserver(
  (entries) => {
    for (const { target, isIntersecting } of entries) {
      near[isIntersecting ? "add" : "delete"](target);
      if (!isIntersecting) continue;
      queues.push(queues.shift().then(() => {
        if (!near.has(target) || !target.open || target.dataset.asked || !target.querySelector(".pending")) return;
        target.dataset.asked = "1";
        return load(target);
      }));
    }
  },
  { rootMargin: "900px 0px" },
);

function select(row, extend) {
  if (!extend || anchor?.closest("table") !== row.closest("table")) anchor = row;
  cursor = row;
  for (const old of page.querySelectorAll(".selected")) old.classList.remove("selected");
  const rows = linesOf(row);
  const [first, last] = [rows.indexOf(anchor), rows.indexOf(row)].sort((a, b) => a - b);
  const side = sideOf(anchor);
  const chosen = rows.slice(first, last + 1).filter((line) => numberOf(line, side));
  for (const line of chosen) line.classList.add("selected");
  return { path: row.closest(".file").dataset.path, side, start_line: numberOf(chosen[0], side), line: numberOf(chosen.at(-1), side) };
}

function openPanel(file, place, focus) {
  const key = JSON.stringify({ ...place, commit: head });
  let carried = "";
  for (const other of page.querySelectorAll(".panel")) {
    const text = other.querySelector("textarea")?.value;
    // Widening a selection takes its draft along. Any other click leaves a draft where it is.
    if (other.dataset.key === key) return other.querySelector("textarea")?.focus();
    if (text && focus === "extend" && other.from === anchor) carried = text;
    if (focus && (!text || carried === text)) close(other);
  }
  const row = linesOf(file).find((line) => numberOf(line, place.side) === place.line);
  if (!row) return;
  const panel = Object.assign(fromTemplate("panel"), { from: anchor });
  const lines = place.start_line === place.line ? `${place.line}` : `${place.start_line}-${place.line}`;
  panel.dataset.key = key;
  panel.querySelector("strong").textContent = `${place.side === "LEFT" ? "Old line" : "Line"}${lines.includes("-") ? "s" : ""} ${lines}`;
  row.after(panel);
  if (notes) {
    const form = composer(key, carried, (body) => send("POST", notes, { ...JSON.parse(key), body }), () => close(panel));
    panel.querySelector("header").after(form);
    if (focus) form.elements[0].focus({ preventScroll: true });
  }
  const old = place.side === "LEFT" ? { ref: base, path: file.dataset.oldPath ?? place.path } : { ref: head, path: place.path };
  fragment(`${root}/why?${query({ ...old, line: lines, pull })}`).then((why) => panel.querySelector(".answer").replaceChildren(why));
}

function close(panel) {
  sessionStorage.removeItem(draftPrefix + panel.dataset.key);
  if (panel.contains(document.activeElement)) panel.closest("table").focus({ preventScroll: true });
  panel.remove();
}

function composer(key, text, save, cancel) {
  const form = fromTemplate("composer");
  const [area, button] = form.elements;
  const keep = () => sessionStorage.setItem(draftPrefix + key, area.value);
  area.value = sessionStorage.getItem(draftPrefix + key) ?? text;
  if (area.value) keep();
  area.addEventListener("input", keep);
  area.addEventListener("keydown", (event) => {
    // While an input method composes, Enter and Escape belong to it.
    if (event.isComposing || event.keyCode === 229) return;
    if (event.key === "Escape") {
      sessionStorage.removeItem(draftPrefix + key);
      cancel();
    } else if (event.key === "Enter" && !event.shiftKey) {
      event.preventDefault();
      form.requestSubmit();
    }
  });
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    if (!area.value.trim() || button.disabled) return;
    button.disabled = true;
    const error = await save(area.value);
    button.disabled = false;
    if (error) return Object.assign(form.querySelector(".error"), { textContent: error, hidden: false });
    sessionStorage.removeItem(draftPrefix + key);
    refresh(form);
  });
  return form;
}

// Returns what went wrong, if anything did.
async function send(method, url, body) {
  try {
    const answer = await fetch(url, { method, headers: { "X-CSRF-Token": csrf }, body: JSON.stringify(body) });
    return answer.ok ? null : (await answer.json()).error;
  } catch {
    return "The service did not answer. Your text is kept; try again.";
  }
}

function refresh(element) {
  const file = element.closest(".file");
  element.closest(".panel")?.remove();
  if (file) load(file).then(() => file.querySelector("table")?.focus({ preventScroll: true }));
  else location.reload();
}

function edit(button) {
  const shown = button.closest(".thread").querySelector(".comment");
  if (shown.hidden) return;
  const { edit: id, text } = button.dataset;
  const form = composer(id, text, (body) => send("PATCH", `${notes}/${id}`, { body }), () => {
    form.remove();
    shown.hidden = false;
    button.focus();
  });
  shown.hidden = true;
  shown.after(form);
  form.elements[0].focus();
}

// Its lines are those of an earlier push. The service moves the note to where they are now.
function showEarlierDraft(file, key) {
  const card = Object.assign(document.createElement("div"), { className: "card" });
  const title = Object.assign(document.createElement("p"), { className: "comment meta", textContent: `Your draft on line ${JSON.parse(key).line} of an earlier push` });
  card.append(title, composer(key, "", (body) => send("POST", notes, { ...JSON.parse(key), body }), () => card.remove()));
  file.querySelector(".code")?.prepend(card);
}

function restoreDrafts(file) {
  for (const name of Object.keys(sessionStorage).filter((name) => name.startsWith(draftPrefix) && sessionStorage[name])) {
    const key = name.slice(draftPrefix.length);
    const { commit, ...place } = key.startsWith("{") ? JSON.parse(key) : {};
    const editing = file.querySelector(`[data-edit="${CSS.escape(key)}"]`);
    if (editing) edit(editing);
    else if (commit === head && place.path === file.dataset.path) openPanel(file, place, false);
    else if (place.path === file.dataset.path) showEarlierDraft(file, key);
  }
}

async function copy(button) {
  // Outside HTTPS and localhost, browsers offer no clipboard.
  if (!navigator.clipboard) return prompt("Copy this:", button.dataset.copy);
  await navigator.clipboard.writeText(button.dataset.copy);
  button.textContent = "Copied";
}

page.addEventListener("mousedown", (event) => {
  if (event.shiftKey && event.target.closest(".line")) event.preventDefault();
});

page.addEventListener("click", async ({ target, shiftKey }) => {
  const [file, row] = [target.closest(".file"), target.closest(".line")];
  if (row && (shiftKey || getSelection().isCollapsed)) openPanel(file, select(row, shiftKey), shiftKey ? "extend" : "click");
  else if (target.matches("[data-close]")) close(target.closest(".panel"));
  else if (target.matches("[data-copy]")) copy(target);
  else if (target.matches("[data-edit]")) edit(target);
  else if (target.matches("[data-delete]") && confirm("Delete this note?")) {
    const error = await send("DELETE", `${notes}/${target.dataset.delete}`);
    if (error) alert(error);
    else refresh(target);
  }
});

page.addEventListener("click", (event) => {
  const link = event.target.closest("[data-whole], .pending a");
  if (!link) return;
  event.preventDefault();
  if (link.matches("[data-whole]")) link.closest(".file").dataset.whole = "1";
  load(link.closest(".file"));
});

page.addEventListener("keydown", (event) => {
  const { target, key, shiftKey } = event;
  const table = target.matches(".code > table, .file > summary") && target.closest(".file[open]")?.querySelector(".code > table");
  if (!table) return;
  const rows = linesOf(table);
  const at = rows.indexOf(cursor);
  if (key === "ArrowDown" || key === "ArrowUp") {
    const next = rows[at < 0 ? 0 : at + (key === "ArrowDown" ? 1 : -1)] ?? cursor;
    table.focus({ preventScroll: true });
    select(next, shiftKey);
    next.scrollIntoView({ block: "nearest" });
  } else if (key === "Enter" && target === table && at >= 0) openPanel(table.closest(".file"), select(cursor, true), "click");
  else if (key === "Escape") table.querySelectorAll(".panel").forEach((panel) => panel.querySelector("textarea")?.value || close(panel));
  else return;
  event.preventDefault();
});

document.getElementById("filter").addEventListener("input", ({ target }) => {
  const hides = (path) => !path.toLowerCase().includes(target.value.trim().toLowerCase());
  for (const file of page.querySelectorAll(".file")) file.hidden = hides(file.dataset.path);
  for (const entry of page.querySelectorAll(".tree > *")) entry.hidden = hides(entry.title);
});

for (const file of page.querySelectorAll(".file")) {
  watcher.observe(file);
  if (!file.open) file.addEventListener("toggle", () => file.querySelector(".pending") && load(file), { once: true });
  if (file.lastElementChild.matches(".file-body")) restoreDrafts(file);
}
