// The code of one screen: a listing, or two side by side with what is unchanged folded away.

const CONTEXT = Number(document.body.dataset.context);
const ROWS_IN_GROUP = 64; // the browser lays out only the groups that are in view
const FILLING_TIME = 20; // milliseconds at a stretch
const ROWS_NEARBY = 256; // more than a tall window holds
const LINE_HEIGHT = 19;
const OPERANDS = "code > :not(.aside, .plain, .opcode), a.gutter, .note > *"; // what Tab stops at
const SHORTEST_FOLD = 3;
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
    Object.assign(this, { data, screen, place });
    this.sides = ["old", "new"].filter((name) => screen[name] !== null).map((name) => new Side(name, this));
    this.rows = this.expandedRows();
    this.rows.forEach((row, position) => {
      for (const side of this.sides) if (row[side.name] !== null) side.rowOf[row[side.name]] = position;
    });
    this.here = null; // the side and index of the line that was last gone to
    this.unfilled = new Map(); // the groups that have no rows yet, each with the range of its own
    this.watcher = new IntersectionObserver(
      (seen) => seen.forEach(({ isIntersecting, target }) => isIntersecting && this.fill(target)),
      { root: $("sheet"), rootMargin: "100% 0%" },
    );
  }

  side(name) {
    return this.sides.find((side) => side.name === name) ?? this.sides.at(-1);
  }

  expandedRows() {
    const after = (first, offset) => (first === null ? null : first + offset);
    return this.screen.runs.flatMap(([kind, x, y, length, marks, partner, remark]) =>
      Array.from({ length }, (_, n) => ({
        kind,
        old: after(x, n),
        new: after(y, n),
        marks,
        partner,
        remark,
      })),
    );
  }

  isNotable(row) {
    const isProblem = (note) => note.role === "error" || note.role === "warning";
    const hasProblem = (side) =>
      side.notesAt(row[side.name]).some(isProblem) ||
      side.pressuresAt(row[side.name]).some((each) => each.isOver);
    return row.kind === "changed" || row.kind === "moved" || this.sides.some(hasProblem);
  }

  draw(isUnfolded) {
    const isShown = this.rows.map(() => isUnfolded || this.sides.length === 1);
    this.rows.forEach(
      (row, n) => this.isNotable(row) && isShown.fill(true, Math.max(0, n - CONTEXT), n + CONTEXT + 1),
    );
    this.clear();
    this.elements = Array(this.rows.length); // each row's element, or the fold or empty group in its place
    const pieces = document.createDocumentFragment();
    for (let start = 0, end = 0; start < this.rows.length; start = end) {
      while (isShown[end] === isShown[start]) end++;
      pieces.append(
        isShown[start] || end - start < SHORTEST_FOLD ? this.groups(start, end) : this.fold(start, end),
      );
    }
    const last = Math.max(0, ...this.sides.map((side) => side.listing.numbers.findLast(Boolean) ?? 0));
    $("code").style.setProperty("--digits", String(last).length);
    $("code").style.setProperty("--files", this.sides[0]?.listing.pressure?.files.length ?? 0);
    $("code").replaceChildren(...this.captions(), pieces);
    this.fillGradually();
  }

  /** Folds or unfolds, and keeps the reader's place. */
  redraw(isUnfolded) {
    const [view, here] = [this.view(), this.here];
    this.draw(isUnfolded);
    if (here) this.setHere(here.side, here.index);
    this.restore(view);
  }

  /** The reader's place: the chosen line if it is in view, or else the top line. Nothing at the start. */
  view() {
    const isHere = Boolean(this.here) && this.isInView(this.hereRow(), 0);
    if (!this.rows.length || !(isHere || $("sheet").scrollTop)) return undefined;
    const { side, index } = isHere ? this.here : this.lineAt(this.topRow());
    const { top } = this.elements[side.rowOf[index]].getBoundingClientRect();
    return { name: side.name, index, top, isHere };
  }

  restore(view) {
    if (!view) return void ($("sheet").scrollTop = 0);
    const side = this.side(view.name);
    const row = side.rowOf[view.index];
    if (view.isHere) this.setHere(side, view.index);
    this.layOutAround(row);
    $("sheet").scrollTop += this.elements[row].getBoundingClientRect().top - view.top;
  }

  /** Opens the folds at a line, and within `reach` rows of it. */
  unfold({ name, index }, reach = 0) {
    const row = this.side(name).rowOf[index];
    for (const each of new Set(this.elements.slice(Math.max(0, row - reach), row + reach + 1))) {
      if (each.matches(".fold")) each.click();
    }
  }

  hereRow() {
    return this.here?.side.rowOf[this.here.index];
  }

  /** A row's line: on the new side, if it has one there. */
  lineAt(row) {
    const side = this.sides.findLast((each) => this.rows[row][each.name] !== null);
    return { side, index: this.rows[row][side.name] };
  }

  /** The first in view. It is not a fold if there is code in view, as unfolding would push that away. */
  topRow() {
    const inView = [...this.rows.keys()].filter((row) => this.isInView(row, 0));
    return inView.find((row) => this.elements[row].matches(".row")) ?? inView[0] ?? 0;
  }

  isInView(row, margin) {
    const view = $("sheet").getBoundingClientRect();
    const top = Math.max(view.top, $("code").querySelector(".captions")?.getBoundingClientRect().bottom ?? 0);
    const overlaps = (box) => box.bottom > top + margin && box.top < view.bottom - margin;
    // Its group is asked first, since to measure a row lays its group out.
    const group = this.elements[row].closest(".group, .fold");
    return overlaps(group.getBoundingClientRect()) && overlaps(this.elements[row].getBoundingClientRect());
  }

  /** A group's height is a guess until it is laid out, and lines that wrap would then push the row away. */
  layOutAround(row) {
    const holder = this.elements[row].closest(".group, .fold");
    for (const direction of ["previousElementSibling", "nextElementSibling"]) {
      for (let each = holder, rows = 0; each && rows < ROWS_NEARBY; each = each[direction]) {
        this.fill(each);
        each.style.contentVisibility = "visible";
        rows += each.childElementCount;
      }
    }
  }

  captions() {
    const cell = (name) => element("div", `cell ${name}`, this.screen.captions[name]);
    const names = this.sides.map((side) => side.name).filter((name) => this.screen.captions[name]);
    return names.length ? [element("div", "row captions", ...names.map(cell))] : [];
  }

  /** Empty at first, so that a function of any length shows at once. */
  groups(start, end) {
    const groups = document.createDocumentFragment();
    for (let first = start; first < end; first += ROWS_IN_GROUP) {
      const group = groups.appendChild(element("div", "group"));
      const stop = Math.min(first + ROWS_IN_GROUP, end);
      group.style.setProperty("--rows", stop - first);
      this.elements.fill(group, first, stop);
      this.unfilled.set(group, [first, stop]);
      this.watcher.observe(group);
    }
    return groups;
  }

  fill(group) {
    if (!this.unfilled.has(group)) return;
    const [first, stop] = this.unfilled.get(group);
    this.unfilled.delete(group);
    this.watcher.unobserve(group);
    for (let n = first; n < stop; n++) {
      this.elements[n] = element("div", "row", ...this.sides.map((side) => this.cell(this.rows[n], side)));
      group.append(this.elements[n]);
    }
  }

  /** A few groups at a time, also those out of view, so that the browser's own search finds every line. */
  fillGradually() {
    clearTimeout(this.timer);
    const until = performance.now() + FILLING_TIME;
    for (const group of this.unfilled.keys()) {
      if (performance.now() > until) break;
      this.fill(group);
    }
    if (this.unfilled.size) this.timer = setTimeout(() => this.fillGradually(), FILLING_TIME);
  }

  clear() {
    this.elements = [];
    this.here = null;
    this.unfilled.clear();
    this.watcher.disconnect();
  }

  cell(row, side) {
    const index = row[side.name];
    if (index === null) return element("div", "cell empty");
    const cell = side.cell(index, CELL_KINDS[row.kind][side.name], row.marks?.[side.name]);
    if (row.kind === "moved") cell.querySelector(".gutter").replaceWith(this.arrow(row, side));
    if (row.remark && side === this.sides.at(-1)) cell.append(element("p", "note", row.remark));
    for (const each of cell.querySelectorAll("a")) each.tabIndex = -1; // until its row is chosen
    paintCell(cell, side, index);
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
    const fold = element(
      "button",
      "fold",
      `⋯ ${counted(end - start, "line")}${block ? `, then in ${block}` : ""}`,
    );
    fold.addEventListener("click", () => {
      fold.replaceWith(this.groups(start, end));
      this.fillGradually();
    });
    this.elements.fill(fold, start, end);
    return fold;
  }

  /** Null while it is folded away, or its group is empty. */
  cellAt(side, index) {
    return this.elements[side.rowOf[index]].querySelector(`.cell.${side.name}`);
  }

  /** The side and index of the line that a node is in. */
  lineOf(node) {
    const cell = (node.closest ? node : node.parentElement).closest("#code .cell[data-index]");
    return (
      cell && {
        side: this.side(cell.classList.contains("old") ? "old" : "new"),
        index: Number(cell.dataset.index),
      }
    );
  }

  /** Chooses a line. Tab then goes through the operands of its row. */
  setHere(side, index) {
    this.unfold({ name: side.name, index });
    this.fill(this.elements[side.rowOf[index]]);
    const cell = this.cellAt(side, index);
    for (const each of $("code").querySelectorAll('[tabindex="0"]')) each.tabIndex = -1;
    for (const each of cell.parentElement.querySelectorAll(OPERANDS)) each.tabIndex = 0;
    $("code").querySelector(".wrapped")?.remove();
    $("code").querySelector(".here")?.classList.remove("here");
    cell.classList.add("here");
    this.here = { side, index };
    this.layOutAround(this.hereRow());
    if (!cell.contains(document.activeElement) && !document.activeElement.matches("#inspector button"))
      Object.assign(cell, { tabIndex: -1 }).focus({ preventScroll: true });
    showBlockInGraph(index);
  }

  /** Chooses a line, and shows it with some code around it. */
  reveal(side, index) {
    this.setHere(side, index);
    const row = this.elements[this.hereRow()];
    row.scrollIntoView({ block: this.isInView(this.hereRow(), 0) ? "nearest" : "center" });
  }

  /** To the row below or above the chosen one. If that is out of view, to the top row. */
  moveBy(distance) {
    if (!this.rows.length) return;
    const row = this.view()?.isHere ? this.hereRow() + distance : this.topRow();
    const { side, index } = this.lineAt(Math.max(0, Math.min(row, this.rows.length - 1)));
    this.reveal(side, index);
  }

  /** To the line after or before the chosen one, among `lines`. Past the last it goes round, and says so. */
  jumpAmong(lines, direction, noun) {
    const from = this.hereRow() ?? -direction * Infinity;
    const ordered = direction > 0 ? lines : lines.toReversed();
    const next = ordered.find(({ side, index }) => direction * (side.rowOf[index] - from) > 0);
    const line = next ?? ordered[0];
    if (!line) return undefined;
    this.reveal(line.side, line.index);
    amendAddress(line.side.placeOf(line.index));
    const [way, end] = direction > 0 ? ["below", "first"] : ["above", "last"];
    const wrapped = `No ${noun} ${way}, so this is the ${end}.`;
    if (!next) this.cellAt(line.side, line.index).append(element("p", "note warning wrapped", wrapped));
    return line;
  }

  /** To the next stretch of changes, diagnostics or excess pressure, or with -1 to the one before. */
  jumpToChange(direction) {
    const isStart = (n) => this.isNotable(this.rows[n]) && !(n && this.isNotable(this.rows[n - 1]));
    const lines = [...this.rows.keys()].filter(isStart).map((row) => this.lineAt(row));
    this.jumpAmong(lines, direction, this.sides.length > 1 ? "change" : "problem");
  }
}
