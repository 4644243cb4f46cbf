// Shows what the address names, and binds the keys.

const pageTitle = document.title;
let shownEntry = null;
let sheet = null;
let unpacked = { entry: null, data: null };

async function showPlace() {
  const address = location.hash;
  const place = currentPlace();
  const notices = [];
  checkKeys(place, notices);
  const entry = findEntry(place, notices);
  $("tip").hidden = true;
  if (!entry) return showOverview(place, notices);
  if (unpacked.entry !== entry) unpacked = { entry, data: unpack(entry.number) };
  const data = await unpacked.data;
  if (address !== location.hash) return; // it has changed meanwhile

  const screen = findScreen(data, place, notices);
  const line = findLine(data, screen, place, notices);
  showNotices(notices);
  if (entry !== shownEntry) showFunction(entry, data);
  if (screen !== sheet?.screen) showScreen(entry, data, screen);
  if (line) sheet.reveal(sheet.side(line.name), line.index);
  else $("sheet").scrollTop = 0;
}

function dropSheet() {
  sheet?.stopFilling();
  sheet = null;
}

function showOverview(place, notices) {
  const left = shownEntry;
  const wasSearching = $("overview").hidden && place.search === "";
  shownEntry = null;
  dropSheet();
  document.title = pageTitle;
  $("name").replaceChildren();
  $("function").hidden = true;
  $("overview").hidden = false;
  arrangeOverview(place, notices);
  (wasSearching ? $("search") : left?.row.querySelector("a"))?.focus();
}

function showFunction(entry, data) {
  shownEntry = entry;
  dropSheet();
  unmark();
  $("overview").hidden = true;
  $("function").hidden = false;
  $("name").replaceChildren(entry.name, entry.label === entry.name ? "" : element("small", "", entry.label));
  $("name").title = entry.label;
  showScreens(entry, data.screens);
}

function showScreen(entry, data, screen) {
  const watched = marked;
  marked = null;
  dropSheet();
  sheet = new Sheet(data, screen, { function: entry.key, pass: screen.key || undefined });
  document.title = [screen.key, entry.name, pageTitle].filter(Boolean).join(" · ");
  $("unfolding").hidden = sheet.sides.length < 2;
  showChosenScreen(data.screens, screen);
  showPreface(screen);
  sheet.draw($("unfolded").checked);
  showGraph(screen.graph, sheet.sides[0]);
  if (watched && sheet.sides.length)
    mark(watched); // so that a register can be watched from pass to pass
  else unmark();
  if (document.activeElement !== $("screen-choice")) $("sheet").focus({ preventScroll: true });
}

/** By the address and not by what is shown, so that keys pressed in quick succession all count. */
function stepBy(distance) {
  const { screens } = sheet.data;
  const screen = screens[screens.indexOf(findScreen(sheet.data, currentPlace())) + distance];
  if (screen) go({ function: shownEntry.key, pass: screen.key });
}

function functionBy(distance) {
  const place = currentPlace();
  const entry = listedEntries[listedEntries.indexOf(findEntry(place, [])) + distance];
  if (entry) go({ function: entry.key, pass: place.pass });
}

function redraw() {
  sheet.redraw($("unfolded").checked);
  paintMarks();
}

const KEYS_EVERYWHERE = {
  "]": () => functionBy(1),
  "[": () => functionBy(-1),
  u: () => $("home").click(),
  "/": () => (sheet ? go({ search: "" }) : $("search").focus()),
  "?": () => $("keys").togglePopover(),
};
const KEYS_IN_CODE = {
  j: () => stepBy(1),
  k: () => stepBy(-1),
  ArrowRight: () => stepBy(1),
  ArrowLeft: () => stepBy(-1),
  n: () => (marked ? jumpToMention(1) : sheet.jumpToChange(1)),
  p: () => (marked ? jumpToMention(-1) : sheet.jumpToChange(-1)),
  d: () => marked && jumpToMention(-1, "def"),
  w: () => $("unfolded").click(),
};

document.addEventListener("keydown", (event) => {
  const isAltGraph = event.altKey && "[]".includes(event.key); // as many keyboards type these
  if ((event.ctrlKey || event.metaKey || event.altKey) && !isAltGraph) return;
  if (event.target.matches("#search, select")) return;
  if (event.key === "Escape") return unmark();
  const action = KEYS_EVERYWHERE[event.key] ?? (sheet && KEYS_IN_CODE[event.key]);
  if (!action || (event.shiftKey && event.key.startsWith("Arrow"))) return;
  event.preventDefault();
  action();
});
$("next-screen").addEventListener("click", () => stepBy(1));
$("previous-screen").addEventListener("click", () => stepBy(-1));
$("screen-choice").addEventListener("change", () =>
  go({ function: shownEntry.key, pass: $("screen-choice").value }),
);
$("unfolded").addEventListener("change", redraw);
addEventListener("hashchange", showPlace);
showPlace();
