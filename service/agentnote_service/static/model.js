// Show the model's notes and answers as they land.
const MOST_PATHS = 20; // More could make the address too long.
const pause = (seconds) => new Promise((done) => setTimeout(done, seconds * 1000));

async function fetchFragment(url) {
  const html = await fetch(url, { headers: { "X-Fragment": "1" } }).then((answer) => answer.text(), () => "");
  return new DOMParser().parseFromString(html, "text/html");
}

async function followNotes() {
  for (let card, round = 0; (card = document.querySelector("[data-poll]")); round++) {
    await pause(Math.min(1.5 + round / 10, 30));
    const slots = [...document.querySelectorAll("[data-note]:has(.unwritten)")];
    const query = new URLSearchParams({ head: document.querySelector(".files").dataset.head });
    for (const slot of slots.slice(0, MOST_PATHS)) query.append("path", slot.dataset.note);
    const fresh = await fetchFragment(`${card.dataset.poll}?${query}`);
    for (const note of fresh.querySelectorAll("[data-note]")) {
      slots.find((slot) => slot.dataset.note === note.dataset.note)?.replaceWith(note);
    }
    const next = fresh.querySelector(".change-note");
    if (next && next.textContent !== card.textContent && (next.dataset.poll || slots.length <= MOST_PATHS)) card.replaceWith(next);
  }
}

async function followAnswer() {
  while (document.querySelector("[data-waiting]")) {
    await pause(1);
    const next = (await fetchFragment(location.href)).querySelector(".chat:not([data-waiting])");
    if (next) document.querySelector(".chat").replaceWith(next);
  }
}

document.addEventListener("keydown", (event) => {
  if (!event.target.matches(".ask textarea") || event.key !== "Enter" || event.shiftKey || event.isComposing || event.keyCode === 229) return;
  event.preventDefault();
  event.target.form.requestSubmit();
});

// A question that was refused is still there on the way back. Once the thread shows it, the draft goes.
const question = () => document.querySelector(".ask textarea");
const draft = `question ${location.pathname} ${new URLSearchParams(location.search).get("path") ?? ""}`;
if (document.querySelector("[data-waiting]") || [...document.querySelectorAll(".chat .prompt p")].at(-1)?.textContent === sessionStorage[draft]?.trim()) sessionStorage.removeItem(draft);
if (question()) question().value = sessionStorage[draft] ?? "";
document.addEventListener("input", ({ target }) => target === question() && sessionStorage.setItem(draft, target.value));

followNotes();
followAnswer();
