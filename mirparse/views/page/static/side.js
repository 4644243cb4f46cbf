// One listing as the page shows it, and the cell for each of its lines.

class Side {
  /** `name` is 'old' or 'new'. */
  constructor(name, sheet) {
    const { data, screen } = sheet;
    const listing = data.listings[screen[name]];
    Object.assign(this, { name, sheet, data, listing });
    this.rowOf = []; // for each line, its row in the sheet
    this.labels = new Map(); // from '%bb.3' to the index of its label
    listing.lines.forEach((line, index) => {
      const first = data.tokens[data.lines[line][0]];
      if (first.kind === "label") this.labels.set(first.ref, index);
    });
  }

  tokensAt(index) {
    return this.data.lines[this.listing.lines[index]].map((token) => this.data.tokens[token]);
  }

  /** The position among a line's operands of its nth token. */
  operandAt(index, position) {
    return this.tokensAt(index).filter((token, at) => token.is_operand && at < position).length;
  }

  /** The index of a line of the tables, or null unless this listing has it just once. */
  onlyLine(line) {
    const index = this.listing.lines.indexOf(line);
    return index >= 0 && index === this.listing.lines.lastIndexOf(line) ? index : null;
  }

  /** The line as MIR, to be copied. */
  textAt(index) {
    const spelled = (token) => token.before + token.text + token.after;
    return this.data.copies[this.listing.lines[index]] ?? this.tokensAt(index).map(spelled).join("");
  }

  /** A line with no number of its own, such as `successors:`, goes by the one above. */
  placeOf(index) {
    while (index > 0 && !this.listing.numbers[index]) index--;
    return {
      ...this.sheet.place,
      line: this.listing.numbers[index],
      side: this.name === "old" ? "old" : undefined,
    };
  }

  /** What --dump knows of the nth token of a line. */
  factsAt(index, position) {
    const tokens = this.tokensAt(index);
    if (tokens[position].kind === "opcode")
      return this.listing.slots?.[index] && `slot ${this.listing.slots[index]}`;
    if (!tokens[position].is_operand) return undefined;
    const operand = this.operandAt(index, position);
    const told = [
      tokens[position].tip,
      this.data.facts[this.listing.facts[index]][operand],
      this.sourceOf(index, operand),
    ];
    return told.filter(Boolean).join(", ");
  }

  /** Where the value of a use comes from. `sources` has three items for each use. */
  sourceOf(index, operand) {
    const { sources } = this.listing;
    for (let at = 0; at < sources.length; at += 3) {
      const source = sources[at] === index && sources[at + 1] === operand && sources[at + 2];
      if (source) return typeof source === "number" ? `from line ${source}` : source;
    }
    return undefined;
  }

  /** `changed` has the positions of the words to mark. */
  cell(index, kind, changed = []) {
    const { numbers, depths, positions } = this.listing;
    const number = numbers[index] ? link(this.placeOf(index), "line") : element("span", "line");
    if (numbers[index]) number.dataset.line = numbers[index];
    const code = element("code");
    for (const { token, position, text, isName, isChanged } of this.piecesAt(index, changed)) {
      if (token.kind === "plain" && !isChanged) {
        code.append(text);
        continue;
      }
      const span = code.appendChild(
        isName ? this.nameOf({ ...token, text }) : element("span", "aside", text),
      );
      if (isChanged) span.classList.add("changed");
      span.tokenPosition = position;
    }
    if (positions?.[index]) code.dataset.remark = positions[index];

    const cell = element("div", `cell ${this.name} ${kind}`, number, this.gutter(index), code);
    cell.dataset.index = index;
    if (depths?.[index]) cell.style.setProperty("--depth", depths[index]);
    for (const note of this.notesAt(index)) cell.append(this.note(note));
    return cell;
  }

  notesAt(index) {
    const { notes, numbers } = this.listing;
    const witnesses = this.sheet.screen.witnesses.filter((each) => each.line === numbers[index]);
    return [...(notes[index] ?? []), ...witnesses];
  }

  /** For each register file, its pressure after a line. */
  pressuresAt(index) {
    const { files, lines } = this.listing.pressure ?? {};
    return (lines?.[index] ?? []).map((count, at) => ({
      ...files[at],
      count,
      isOver: count > (files[at].budget ?? Infinity),
    }));
  }

  gutter(index) {
    const bars = this.pressuresAt(index).map(({ name, budget, peak, count, isOver }) => {
      const bar = element("span", isOver ? "excess" : "");
      if (!count) return bar;
      const amount = `${name} ${count}${budget === null ? "" : ` of ${budget}`}`;
      bar.dataset.pressure = count;
      bar.dataset.tip = `live after it: ${amount}${isOver ? ", more than the allocator has" : ""}`;
      bar.style.setProperty("--share", count / (budget || peak));
      return bar;
    });
    return element("span", "gutter", ...bars);
  }

  /** The parts of a line's tokens. Where words have changed, they are cut at each space. */
  piecesAt(index, changed) {
    const pieces = [];
    let word = 0;
    this.tokensAt(index).forEach((token, position) => {
      for (const part of ["before", "text", "after"]) {
        for (const text of changed.length ? token[part].split(/(,? )/) : [token[part]]) {
          const isGap = text === " " || text === ", ";
          const isChanged = changed.includes(word) && (!isGap || changed.includes(word + 1));
          if (text) pieces.push({ token, position, text, isName: part === "text", isChanged });
          if (isGap) word++;
        }
      }
    });
    return pieces;
  }

  nameOf({ kind, text, ref }) {
    const isLink = (kind === "block" || kind === "label") && this.labels.has(ref);
    return isLink ? link(this.placeOf(this.labels.get(ref)), kind, text) : element("span", kind, text);
  }

  /** A remark, in which each 'line 12' is a link. */
  withLinks(remark) {
    return remark.split(/(line \d+)/).map((part, position) => {
      const number = position % 2 ? Number(part.split(" ")[1]) : NaN;
      const side = [this, ...this.sheet.sides].find((each) => each.listing.numbers.indexOf(number) >= 0);
      return side ? link(side.placeOf(side.listing.numbers.indexOf(number)), "", part) : part;
    });
  }

  /** A part of a note is text, or a token: a block's name, or words with a tip. */
  note({ role, parts }) {
    const shown = (part) => {
      if (typeof part === "string") return role === "error" ? this.withLinks(part) : part;
      const made = this.nameOf(part);
      if (part.tip) made.dataset.tip = part.tip;
      return made;
    };
    return element("p", `note ${role}`, ...parts.flatMap(shown));
  }
}
