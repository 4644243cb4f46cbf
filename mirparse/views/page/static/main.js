// Shows what the address names, and binds the keys.

const pageTitle = document.title;
let shownEntry = null;
let sheet = null;
let unpacked = { entry: null, data: null };
const views = new Map(); // where the reader left each entry of the history, by its id
let shownVisit = null;
let kept = null; // the line that was carried to this pass, and the view that it gave

async function showPlace() {
  if (!history.state) history.replaceState(Math.random(), "");
  const visit = history.state;
  const place = currentPlace();
  const notices = [];
  checkKeys(place, notices);
  const entry = findEntry(place, notices);
  if (entry && unpacked.entry !== entry) unpacked = { entry, data: unpack(entry.number) };
  const data = entry && (await unpacked.data);
  if (visit !== history.state) return; // the address has changed meanwhile

  views.set(shownVisit, sheet?.view());
  const [left, anchor] = [sheet, anchorOf(views.get(shownVisit))];
  [shownVisit, kept] = [visit, null];
  $("tip").hidden = true;
  if (!entry) return showOverview(place, notices);
  const screen = findScreen(data, place, notices);
  const line = findLine(data, screen, place, notices);
  showNotices(notices);
  if (data !== sheet?.data) showFunction(entry, data);
  if (screen !== sheet?.screen) showScreen(entry, data, screen);

  if (!sheet.rows.length) return;
  const isAsked = place.line && !views.has(visit);
  if (isAsked && line) sheet.reveal(sheet.side(line.name), line.index);
  else if (!isAsked && anchor?.side.data === data && left !== sheet) keepView(anchor);
  else returnTo(views.get(visit), line);
}

/** The line to carry to another pass. Until the reader moves it stays the same, even where it is deleted. */
function anchorOf(view) {
  const isUnmoved = kept && kept.seen?.index === view?.index && !(Math.abs(kept.seen?.top - view?.top) > 2);
  return isUnmoved ? kept.anchor : view && { ...view, side: sheet.side(view.name) };
}

/** Shows the code that was in view at another pass, where it stood. */
function keepView(anchor) {
  const side = anchor.side.sheet === sheet ? anchor.side : sheet.side("new");
  const view = { ...anchor, name: side.name, index: carry(anchor.index, anchor.side, side, lineAcross) };
  sheet.unfold(view, Math.ceil(innerHeight / LINE_HEIGHT));
  sheet.restore(view);
  kept = { anchor, seen: sheet.view() };
}

function returnTo(view, line) {
  if (line) sheet.setHere(sheet.side(line.name), line.index);
  if (view) sheet.unfold(view);
  sheet.restore(view);
}

function sheetOf(data, screen) {
  screen.sheet ??= new Sheet(data, screen, { function: shownEntry.key, pass: screen.key || undefined });
  return screen.sheet;
}

function dropSheet() {
  sheet?.clear();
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
  $("name").replaceChildren(entry.name, element("small", "", entry.subtitle));
  $("name").title = entry.subtitle || entry.name;
  showScreens(entry, data);
}

function showScreen(entry, data, screen) {
  dropSheet();
  sheet = sheetOf(data, screen);
  document.title = [screen.key, entry.name, pageTitle].filter(Boolean).join(" · ");
  $("unfolding").hidden = sheet.sides.length < 2;
  showChosenScreen(data.screens, screen);
  showPreface(screen);
  sheet.draw($("unfolded").checked);
  showGraph(screen.graph, sheet.sides[0]);
  $("sheet").focus({ preventScroll: true });
  if (!marked || !sheet.sides.length) return unmark();
  mark(marked.ref, marked.origin);
  inspect(marked.walked.side, marked.ref);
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
  $("sheet").focus({ preventScroll: true });
  sheet.redraw($("unfolded").checked);
  paintMarks();
}

/** A short window, as at a high zoom, has no room for the sidebar until it is asked for. */
const shortWindow = matchMedia("(max-height: 480px)");
const fitSidebar = () => ($("sided").checked = !shortWindow.matches);

const KEYS_EVERYWHERE = {
  "]": () => functionBy(1),
  "[": () => functionBy(-1),
  u: () => $("home").click(),
  "/": () => (sheet ? go({ search: "" }) : $("search").focus()),
  "?": () => $("keys").togglePopover(),
};
const KEYS_IN_LIST = { ArrowDown: () => listedEntries[0]?.row.querySelector("a").focus() };
const KEYS_IN_CODE = {
  j: () => stepBy(1),
  k: () => stepBy(-1),
  ArrowRight: () => stepBy(1),
  ArrowLeft: () => stepBy(-1),
  ArrowDown: () => sheet.moveBy(1),
  ArrowUp: () => sheet.moveBy(-1),
  n: () => (marked ? jumpToMention(1) : sheet.jumpToChange(1)),
  p: () => (marked ? jumpToMention(-1) : sheet.jumpToChange(-1)),
  d: () => marked && jumpToMention(-1, "def"),
  w: () => $("unfolded").click(),
  g: () => $("sided").click(),
};

document.addEventListener("keydown", (event) => {
  const isAltGraph = event.altKey && "[]".includes(event.key); // as many keyboards type these
  if ((event.ctrlKey || event.metaKey || event.altKey) && !isAltGraph) return;
  if (event.target.matches("#search") || (event.target.matches("select") && event.key.length > 1)) return;
  // What had the focus may be gone, as a fold is once it is opened, and the browser would then not scroll.
  if (event.target === document.body && event.key !== "Tab") $(sheet ? "sheet" : "overview").focus();
  if (event.key === "Escape") return unmark();
  // Tab would start from the top of the function, wherever the reader is.
  if (event.key === "Tab" && event.target === $("sheet") && sheet.view()?.isHere === false) sheet.moveBy(1);
  const action = KEYS_EVERYWHERE[event.key] ?? (sheet ? KEYS_IN_CODE : KEYS_IN_LIST)[event.key];
  if (!action || event.defaultPrevented || (event.shiftKey && event.key.startsWith("Arrow"))) return;
  event.preventDefault();
  action();
});
$("next-screen").addEventListener("click", () => stepBy(1));
$("previous-screen").addEventListener("click", () => stepBy(-1));
$("screen-choice").addEventListener("change", () =>
  go({ function: shownEntry.key, pass: $("screen-choice").value }),
);
$("unfolded").addEventListener("change", redraw);
$("sided").addEventListener("change", () => showBlockInGraph(sheet.here?.index ?? 0, Boolean(sheet.here)));
document.addEventListener("click", (event) => {
  const address = event.target.closest("a")?.getAttribute("href");
  if (!address || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  goTo(address);
});
// Lines wrap anew when the code gets another width, so the place is noted whenever the reader comes to rest.
let rest = {};
$("sheet").addEventListener("scrollend", () => {
  const { top, width } = $("sheet").getBoundingClientRect();
  rest = { sheet, top, width, view: sheet?.view() };
});
new ResizeObserver(() => {
  const { top, width } = $("sheet").getBoundingClientRect();
  if (!rest.view || rest.sheet !== sheet || rest.width === width) return;
  sheet.restore({ ...rest.view, top: rest.view.top + top - rest.top, isHere: false });
}).observe($("sheet"));
shortWindow.addEventListener("change", fitSidebar);
addEventListener("popstate", showPlace);
fitSidebar();
const firstFault = document.querySelector("[data-opens-on-fault] #overview .note.error a");
if (firstFault && !location.hash) history.replaceState(null, "", firstFault.hash);
showPlace();
