// Carries a line or a marked value from one listing to another, through each pass between them.

const MOST_INSERTED = 20; // lines that a pass may put between two that still count as neighbours

/** `across(carried, from, to)` takes it one step: across a screen, or over passes that the page lacks. */
function carry(carried, from, to, across) {
  const [first, last] = [from, to].map((side) => side.data.screens.indexOf(side.sheet.screen));
  const screens = from.data.screens.slice(Math.min(first, last), Math.max(first, last) + 1);
  const sides = screens.flatMap((screen) => sheetOf(from.data, screen).sides);
  if (sides.indexOf(from) > sides.indexOf(to)) sides.reverse();
  for (let at = sides.indexOf(from); sides[at] !== to; at++) {
    if (sides[at].listing !== sides[at + 1].listing) carried = across(carried, sides[at], sides[at + 1]);
  }
  return carried;
}

/** What a line became. One that is gone goes by the nearest above it that is not. */
function lineAcross(index, from, to) {
  const facing = (at) => {
    if (from.sheet !== to.sheet) return to.onlyLine(from.listing.lines[at]);
    const row = from.sheet.rows[from.rowOf[at]];
    return row.partner ?? row[to.name];
  };
  // Where blocks move, the diff may pair a common line with its like elsewhere, so a unique one guides.
  const own = facing(index);
  for (let at = index; at > 0; at--) {
    const guide = from.onlyLine(from.listing.lines[at]) && facing(at);
    if (guide) return own > guide && own - guide <= index - at + MOST_INSERTED ? own : guide;
  }
  return own ?? 0;
}

/** A value's `homes` are its names. Each comes with the value's own operands, if others share the name. */
function valueAcross({ homes, caveat }, from, to) {
  const names = [...new Set(homes.map(([name]) => name))];
  const named = (some) => some.map((name) => [name, null]);
  const { heirs } = from.sheet.screen;
  if (homes.some(([, places]) => places)) caveat = "counting other values in its place";
  if (from.sheet !== to.sheet) return { homes: named(names), caveat: "by name, as the page lacks passes" };
  if (!heirs) return { homes: named(names.flatMap((name) => facingName(name, from, to))) };
  if (to.name === "new")
    return { homes: names.flatMap((name) => Object.entries(heirs[name] ?? { [name]: null })), caveat };
  const wanted = withOverlaps(from.data, names);
  const isWanted = (name) => Object.keys(heirs[name]).some((each) => wanted.has(each));
  const earlier = Object.keys(heirs).filter(isWanted);
  return { homes: named([...names.filter((name) => !heirs[name]), ...earlier]), caveat };
}

function withOverlaps(data, names) {
  return new Set(names.flatMap((name) => data.overlaps[name] ?? name));
}

/** Two files number their values apart. This is the name in the same place on a facing line, if any. */
function facingName(name, from, to) {
  if (name.startsWith("$")) return name;
  const unchangedNames = (side, index, row) => {
    const pieces = side.piecesAt(index, row.marks?.[side.name] ?? []);
    return pieces
      .filter((each) => each.isName && each.token.ref && !each.isChanged)
      .map((each) => each.token.ref);
  };
  for (const { index } of mentionsOf(from, [[name, null]])) {
    const row = from.sheet.rows[from.rowOf[index]];
    if (row.kind !== "same" && row.kind !== "moved" && !row.marks) continue;
    const own = unchangedNames(from, index, row);
    const others = unchangedNames(to, row.partner ?? row[to.name], row);
    if (own.length === others.length && own.includes(name)) return others[own.indexOf(name)];
  }
  return [];
}
