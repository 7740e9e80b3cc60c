// Every view has an address, so that it can be sent to someone, and so that Back works.

const data = JSON.parse(document.getElementById("data").textContent);
const timeline = new Timeline(data, { moved: noteView, open: openMarker });

function noteView() {
  const address = `#timeline/${timeline.from.toFixed(2)}-${timeline.to.toFixed(2)}`;
  history[location.hash.startsWith("#timeline") ? "replaceState" : "pushState"](null, "", address);
}

function openMarker(subject) {
  noteView();
  location.hash = subject.id;
}

function showOnTimeline(what) {
  const subject = [...data.findings, ...data.doubts].find(({ id }) => id === what);
  const [from, to] = what.split("-").map(Number);
  if (subject) timeline.showFinding(subject);
  else if (to > from) timeline.show(from, to);
  else if (from >= 0) timeline.showMoment(from);
  timeline.plot.focus({ preventScroll: true });
}

function followAddress() {
  const [id, what] = location.hash.slice(1).split("/");
  const place = document.getElementById(id);
  if (place instanceof HTMLDetailsElement) {
    place.open = true;
    fillLogs(place);
  }
  if (id === "timeline" && what) showOnTimeline(what);
  if (!id && timeline.isZoomed) timeline.show(0, data.end);
  place?.scrollIntoView();
}

function fillLogs(card) {
  const container = card.open && card.querySelector("[data-logs]");
  if (!container) return;
  const view = data.logs[container.dataset.logs];
  delete container.dataset.logs;
  if (view.lines.length) new LogView(container, view, data.nodes);
}

function onClick({ target, ctrlKey, metaKey, shiftKey }) {
  const bar = target.closest(".life i");
  if (bar) bar.closest(".life").querySelector("output").textContent = bar.title;
  const link = target.closest('a[href^="#"]');
  if (!link || ctrlKey || metaKey || shiftKey) return;
  // Back then leads to the card that the link was in.
  const card = link.closest(".card");
  if (link.hash === location.hash) setTimeout(followAddress);
  else if (card) history.replaceState(null, "", `#${card.id}`);
}

listenToPointer(timeline);
for (const card of document.querySelectorAll(".card")) {
  card.addEventListener("toggle", () => fillLogs(card));
  fillLogs(card);
}
addEventListener("click", onClick);
addEventListener("hashchange", followAddress);
followAddress();
