// The code of one screen: a listing, or two side by side with what is unchanged folded away.

const CONTEXT = Number(document.body.dataset.context);
const ROWS_IN_GROUP = 64; // the browser lays out only the groups that are in view
const SHORTEST_FOLD = 3;
const MOST_OPEN_KEYS = 4; // more changes outside the code start closed, so that the code is in view
// By the side, and by where the move's other end is.
const MOVE_ARROWS = { old: { below: "↓", above: "↑" }, new: { above: "↳", below: "↱" } };
const CELL_KINDS = {
  same: { old: "same", new: "same" },
  ignored: { old: "ignored", new: "ignored" },
  changed: { old: "removed", new: "added" },
  moved: { old: "moved", new: "moved" },
  plain: { new: "plain" },
};

class Sheet {
  constructor(data, screen, place) {
    this.data = data;
    this.screen = screen;
    this.sides = ["old", "new"]
      .filter((name) => screen[name] !== null)
      .map((name) => new Side(name, data, data.listings[screen[name]], place));
    this.rows = this.expandedRows();
    this.rows.forEach((row, position) => {
      for (const side of this.sides) if (row[side.name] !== null) side.rowOf[row[side.name]] = position;
    });
    this.here = null; // the side and index of the line that was last gone to
  }

  side(name) {
    return this.sides.find((side) => side.name === name) ?? this.sides.at(-1);
  }

  expandedRows() {
    const after = (first, offset) => (first === null ? null : first + offset);
    return this.screen.runs.flatMap(([kind, x, y, length, marks, partner, remark]) =>
      Array.from({ length }, (_, n) => ({ kind, old: after(x, n), new: after(y, n), marks, partner, remark })),
    );
  }

  isNotable(row) {
    const isProblem = (note) => note.role === "error" || note.role === "warning";
    const hasProblem = (side) => side.listing.notes[row[side.name]]?.some(isProblem);
    return row.kind === "changed" || row.kind === "moved" || this.sides.some(hasProblem);
  }

  draw(isUnfolded) {
    const isShown = this.rows.map(() => isUnfolded || this.sides.length === 1);
    this.rows.forEach((row, n) => this.isNotable(row) && isShown.fill(true, Math.max(0, n - CONTEXT), n + CONTEXT + 1));
    this.elements = []; // for each row, its element or the fold that hides it
    const pieces = document.createDocumentFragment();
    for (let start = 0, end = 0; start < this.rows.length; start = end) {
      while (isShown[end] === isShown[start]) end++;
      pieces.append(isShown[start] || end - start < SHORTEST_FOLD ? this.groups(start, end) : this.fold(start, end));
    }
    const last = Math.max(0, ...this.sides.map((side) => side.listing.numbers.findLast(Boolean) ?? 0));
    $("code").style.setProperty("--digits", String(last).length);
    $("code").className = this.sides[0]?.listing.pressure ? "has-pressure" : "";
    $("code").replaceChildren(...this.captions(), pieces);
  }

  captions() {
    const cell = (name) => element("div", `cell ${name}`, this.screen.captions[name]);
    const names = this.sides.map((side) => side.name).filter((name) => this.screen.captions[name]);
    return names.length ? [element("div", "row captions", ...names.map(cell))] : [];
  }

  groups(start, end) {
    const groups = document.createDocumentFragment();
    for (let first = start; first < end; first += ROWS_IN_GROUP) {
      const group = element("div", "group");
      for (let n = first; n < Math.min(first + ROWS_IN_GROUP, end); n++) {
        this.elements[n] = element("div", "row", ...this.sides.map((side) => this.cell(this.rows[n], side)));
        group.append(this.elements[n]);
      }
      group.style.containIntrinsicHeight = `auto ${group.childElementCount}lh`;
      groups.append(group);
    }
    return groups;
  }

  cell(row, side) {
    const index = row[side.name];
    if (index === null) return element("div", "cell empty");
    const cell = side.cell(index, CELL_KINDS[row.kind][side.name], row.marks?.[side.name]);
    if (row.kind === "moved") cell.querySelector(".gutter").replaceWith(this.arrow(row, side));
    if (row.remark && side === this.sides.at(-1)) cell.append(element("p", "note", row.remark));
    return cell;
  }

  /** A link from one end of a move to the other. */
  arrow(row, side) {
    const other = this.sides.find((each) => each !== side);
    const isOtherBelow = other.rowOf[row.partner] > side.rowOf[row[side.name]];
    const place = other.placeOf(row.partner);
    const arrow = link(place, "gutter");
    arrow.dataset.arrow = MOVE_ARROWS[side.name][isOtherBelow ? "below" : "above"];
    arrow.ariaLabel = arrow.dataset.tip = `moved ${side.name === "old" ? "to" : "from"} line ${place.line}`;
    return arrow;
  }

  fold(start, end) {
    const side = this.side("new");
    const isAbove = ([, index]) => side.rowOf[index] <= end;
    const block = end < this.rows.length && [...side.labels].findLast(isAbove)?.[0].slice(1);
    const fold = element("button", "fold", `⋯ ${counted(end - start, "line")}${block ? `, then in ${block}` : ""}`);
    fold.addEventListener("click", () => {
      fold.replaceWith(this.groups(start, end));
      paintMarks();
    });
    for (let n = start; n < end; n++) this.elements[n] = fold;
    return fold;
  }

  /** Null while it is folded away. */
  cellAt(side, index) {
    return this.elements[side.rowOf[index]].querySelector(`.cell.${side.name}`);
  }

  /** The side and index of the line that a node is in. */
  lineOf(node) {
    const cell = (node.closest ? node : node.parentElement).closest("#code .cell[data-index]");
    return cell && { side: this.side(cell.classList.contains("old") ? "old" : "new"), index: Number(cell.dataset.index) };
  }

  setHere(side, index) {
    if (!this.cellAt(side, index)) this.elements[side.rowOf[index]].click();
    $("code").querySelector(".here")?.classList.remove("here");
    this.cellAt(side, index).classList.add("here");
    this.here = { side, index };
  }

  reveal(side, index) {
    this.setHere(side, index);
    const row = this.elements[side.rowOf[index]];
    const [box, view] = [row.getBoundingClientRect(), $("sheet").getBoundingClientRect()];
    if (box.top < view.top + 30 || box.bottom > view.bottom - 30) {
      // Groups take their true height as they come into view, so it takes a second look.
      row.scrollIntoView({ block: "center" });
      requestAnimationFrame(() => requestAnimationFrame(() => row.scrollIntoView({ block: "center" })));
    }
    showBlockInGraph(index);
  }

  /** Goes to a line, and lets the address say so. */
  jump(side, index) {
    this.reveal(side, index);
    amendAddress(side.placeOf(index));
  }

  /** To the next stretch of changes or diagnostics, or with -1 to the one before. */
  jumpToChange(direction) {
    const isStart = (n) => this.isNotable(this.rows[n]) && !(n && this.isNotable(this.rows[n - 1]));
    const from = this.here && this.here.side.rowOf[this.here.index];
    const row = this.rows[nextOf([...this.rows.keys()].filter(isStart), from, direction)];
    const side = row && this.sides.findLast((each) => row[each.name] !== null);
    if (side) this.jump(side, row[side.name]);
  }
}

/** Among rising numbers, the one after or before `from`, round the ends. */
function nextOf(numbers, from, direction) {
  if (direction > 0) return numbers.find((each) => each > (from ?? -1)) ?? numbers[0];
  return numbers.findLast((each) => each < (from ?? Infinity)) ?? numbers.at(-1);
}

/** What stands above the code: messages, changed keys, and the sections of --dump. */
function showPreface(screen) {
  const branch = ([, text, remark, children]) =>
    element("li", "", text, element("span", "", remark), ...(children.length ? [branches(children)] : []));
  const branches = (all) => element("ul", "", ...all.map(branch));
  const key = ([sign, text]) =>
    element("div", `cell ${sign === "+" ? "added" : "removed"}`, element("span", "gutter"), element("code", "", text));

  const parts = screen.notes.map(({ role, parts }) => element("p", `note ${role}`, ...parts));
  if (screen.sections.length) {
    const names = screen.sections.map(([, text]) => text).join(", ");
    parts.push(element("details", "", element("summary", "", names), branches(screen.sections)));
  }
  if (screen.elsewhere.length) {
    const summary = element("summary", "", `${counted(screen.elsewhere.length, "change")} outside the code`);
    const details = element("details", "", summary, element("div", "keys", ...screen.elsewhere.map(key)));
    details.open = screen.elsewhere.length <= MOST_OPEN_KEYS || !screen.runs.some(([kind]) => kind === "changed");
    parts.push(details);
  }
  $("preface").replaceChildren(...parts);
}
