// What an address names. Each finder adds to `notices` where it has to settle for something else.

const ADDRESS_KEYS = ["function", "pass", "line", "side", "search", "sort", "reverse", "cause", "all"];

function checkKeys(place, notices) {
  for (const key of Object.keys(place)) {
    if (!ADDRESS_KEYS.includes(key)) notices.push(`The address has '${key}', which this page does not know.`);
  }
}

/** By its key, or else by any name that --function takes. */
function entriesNamed(name) {
  const exact = entries.filter((each) => each.key === name);
  return exact.length ? exact : entries.filter((each) => each.names.includes(name.replaceAll(" ", "")));
}

/** Undefined for the list of functions. */
function findEntry(place, notices) {
  if (place.function === undefined) {
    const namesCode = Boolean(place.pass || place.line);
    // A page of one function opens on it, unless the list has more to tell.
    const isPlain = !location.hash && !document.querySelector("#overview > :is(.note, details)");
    if (entries.length === 1 && (namesCode || isPlain)) return entries[0];
    if (namesCode) notices.push("The address names no function, so all are listed.");
    return undefined;
  }
  const found = entriesNamed(place.function);
  if (found.length === 1) return found[0];
  notices.push(
    found.length
      ? `${found.length} functions are named '${place.function}', and are listed.`
      : `This page has no function '${place.function}'. It lists those that it has.`,
  );
  return undefined;
}

/** The side that has a line of the input, and the line's index there. */
function lineIn(data, screen, { line, side }) {
  for (const name of side === "old" ? ["old", "new"] : ["new", "old"]) {
    const index = Number(line) ? data.listings[screen[name]]?.numbers.indexOf(Number(line)) : -1;
    if (index >= 0) return { name, index };
  }
  return undefined;
}

function findScreen(data, place, notices = []) {
  const { screens } = data;
  if (!place.pass) return screens.find((each) => lineIn(data, each, place)) ?? screens[0];
  const exact = screens.find((each) => each.key === place.pass);
  if (exact) return exact;

  const [, name, run = "1"] = place.pass.match(/^(.*?)(?:,(\d+))?$/s);
  const runs = data.passes.filter((each) => each.names.includes(name));
  const pass = runs.find((each) => each.run === Number(run));
  const screen = screens[pass?.screen] ?? screens[0];
  const asked = runs.length > 1 ? `Run ${run} of '${name}'` : `'${name}'`;
  const first = screen.label ? ` Shown instead: ${screen.label}.` : "";
  if (!pass) notices.push(`This page has no pass '${place.pass}' for this function.${first}`);
  else if (pass.screen === null)
    notices.push(`${asked} ${pass.is_change ? "is not on this page" : "changed nothing"}.${first}`);
  else if (!pass.is_change)
    notices.push(
      `${asked} changed nothing. Shown instead: ${screen.label}, which left the code that it saw.`,
    );
  return screen;
}

function findLine(data, screen, place, notices) {
  const found = lineIn(data, screen, place);
  if (place.line && !found) notices.push(`Line ${place.line} is not in this code, so its start is shown.`);
  return found;
}

function showNotices(notices) {
  $("notices").replaceChildren(...notices.map((each) => element("p", "note warning", each)));
}
