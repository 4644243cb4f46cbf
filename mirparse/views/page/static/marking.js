// Operands: the tip that says what is known of one, and the marks on a register's defs and uses.

// `ref` was clicked on the side `sideName`, where it has `mentions`. `refs` has its name on each side.
let marked = null;

function mentionsOf(side, ref) {
  const mentions = [];
  side.listing.lines.forEach((_, index) => {
    side.tokensAt(index).forEach((token, position) => {
      if (side.isMention(token, ref)) mentions.push({ side, index, position, token });
    });
  });
  return mentions;
}

/** What the other side calls the marked register: the name in its place, on a facing line. */
function counterpart(other) {
  if (marked.ref.startsWith("$")) return marked.ref;
  const unchangedNames = (side, index, row) => {
    const pieces = side.piecesAt(index, row.marks?.[side.name] ?? []);
    return pieces
      .filter((each) => each.isName && each.token.ref && !each.isChanged)
      .map((each) => each.token.ref);
  };
  for (const { side, index } of marked.mentions) {
    const row = sheet.rows[side.rowOf[index]];
    if (row.kind !== "same" && row.kind !== "moved" && !row.marks) continue;
    const own = unchangedNames(side, index, row);
    const others = unchangedNames(other, row.partner ?? row[other.name], row);
    if (own.length === others.length && own.includes(marked.ref)) return others[own.indexOf(marked.ref)];
  }
  return undefined;
}

function paintMarks() {
  for (const span of $("code").querySelectorAll(".marked")) span.classList.remove("marked", "def", "overlap");
  for (const fold of $("code").querySelectorAll("[data-mentions]")) delete fold.dataset.mentions;
  const folded = new Map();
  for (const side of marked ? sheet.sides : []) {
    for (const { index } of mentionsOf(side, marked.refs[side.name])) {
      const holder = sheet.elements[side.rowOf[index]];
      if (holder.matches(".row")) paintCell(sheet.cellAt(side, index), side, index);
      else if (side.name === marked.sideName) folded.set(holder, (folded.get(holder) ?? 0) + 1);
    }
  }
  for (const [fold, count] of folded) fold.dataset.mentions = `${count} × ${marked.ref}`;
}

function paintCell(cell, side, index) {
  const [ref, tokens] = [marked.refs[side.name], side.tokensAt(index)];
  for (const span of cell.querySelectorAll("code > :not(.aside)")) {
    const token = tokens[span.tokenPosition];
    if (!side.isMention(token, ref)) continue;
    span.classList.add("marked");
    span.classList.toggle("def", token.role === "def");
    span.classList.toggle("overlap", token.ref !== ref);
  }
}

/** A slot may also be reached by its address, so it has no count of defs and uses to give. */
function tally({ ref, mentions }) {
  const count = (role) => mentions.filter(({ token }) => token.role === role).length;
  if (mentions[0]?.token.kind === "slot")
    return `on ${counted(new Set(mentions.map(({ index }) => index)).size, "line")}`;
  const overlaps = mentions.some(({ token }) => token.ref !== ref) ? ", with what overlaps it" : "";
  return `${counted(count("def"), "def")}, ${counted(count("use"), "use")}${overlaps}`;
}

/** With no `ref`, the inspector shows only `text` and its facts. */
function mark({ ref, sideName, text = ref, facts }) {
  const side = sheet.side(sideName);
  marked = ref ? { ref, sideName: side.name, mentions: mentionsOf(side, ref), refs: {} } : null;
  for (const each of marked ? sheet.sides : [])
    marked.refs[each.name] = each === side ? ref : counterpart(each);
  const def = marked?.mentions.find(({ token }) => token.role === "def");
  $("marked").textContent = text;
  $("mentions").textContent = marked ? tally(marked) : "";
  $("facts").replaceChildren(
    ...side.withLinks([facts, side.listing.named?.[ref]].filter(Boolean).join(" · ")),
  );
  $("next-def").textContent = def?.token.kind === "slot" ? "store" : "def";
  $("next-def").hidden = !def;
  $("next-mention").hidden = $("previous-mention").hidden = !marked;
  $("inspector").hidden = false;
  paintMarks();
}

function unmark() {
  marked = null;
  $("inspector").hidden = true;
  if (sheet) paintMarks();
}

function jumpToMention(direction, role) {
  const side = sheet.side(marked.sideName);
  const mentions = marked.mentions.filter(({ token }) => !role || token.role === role);
  const from = sheet.here && sheet.here.side.rowOf[sheet.here.index];
  const row = nextOf(
    mentions.map(({ index }) => side.rowOf[index]),
    from,
    direction,
  );
  const mention = mentions.find(({ index }) => side.rowOf[index] === row);
  if (!mention) return;
  sheet.jump(side, mention.index);
  mark({ ...marked, facts: side.factsAt(mention.index, mention.position) });
}

$("code").addEventListener("click", ({ target }) => {
  const line = sheet.lineOf(target);
  if (!line) return;
  if (target.closest("a")) {
    sheet.setHere(line.side, line.index);
    amendAddress(line.side.placeOf(line.index)); // so that Back returns to this line
  } else if (getSelection().isCollapsed) {
    const token = line.side.tokensAt(line.index)[target.tokenPosition];
    const facts = token && line.side.factsAt(line.index, target.tokenPosition);
    const ref = token?.kind === "register" || token?.kind === "slot" ? token.ref : undefined;
    if (!ref && !facts) return unmark();
    sheet.setHere(line.side, line.index);
    mark({ ref, sideName: line.side.name, text: ref ?? token.text, facts });
  }
});

$("code").addEventListener("mouseover", ({ target, clientX }) => {
  const line = target.tokenPosition !== undefined && sheet.lineOf(target);
  const text = line ? line.side.factsAt(line.index, target.tokenPosition) : target.dataset.tip;
  const tip = $("tip");
  tip.hidden = !text;
  if (!text) return;
  tip.textContent = text;
  tip.style.left = 0; // so that it is measured with all the room that there is
  const box = target.getBoundingClientRect();
  const fitsBelow = box.bottom + tip.offsetHeight + 8 < innerHeight;
  tip.style.left = `${Math.max(4, Math.min(clientX - 12, innerWidth - tip.offsetWidth - 4))}px`;
  tip.style.top = `${fitsBelow ? box.bottom + 4 : box.top - tip.offsetHeight - 4}px`;
});
for (const type of ["mouseleave", "scroll"])
  $("sheet").addEventListener(type, () => ($("tip").hidden = true));
$("unmark").addEventListener("click", unmark);
$("next-mention").addEventListener("click", () => jumpToMention(1));
$("previous-mention").addEventListener("click", () => jumpToMention(-1));
$("next-def").addEventListener("click", () => jumpToMention(-1, "def"));
