// Operands: the tip that says what is known of one, and the marks on a register's defs and uses.

const MOST_SOURCES_IN_TIP = 4;

// `ref` was clicked on the side `origin`, perhaps in another pass. `shown` has what it is on each side of the
// sheet, and `walked` is the one of those that the keys go through.
let marked = null;

function mentionsOf(side, homes) {
  const names = new Set(homes.map(([name]) => name));
  const near = withOverlaps(side.data, [...names]);
  const whole = withOverlaps(
    side.data,
    homes.flatMap(([name, places]) => (places ? [] : name)),
  );
  const places = new Set(homes.flatMap(([, own]) => own ?? []));
  const mentions = [];
  side.listing.numbers.forEach((number, index) => {
    side.tokensAt(index).forEach((token, position) => {
      if (!near.has(token.ref)) return;
      const isOwn = places.size && places.has(`${number}:${side.operandAt(index, position)}`);
      if (isOwn || whole.has(token.ref))
        mentions.push({ side, index, position, token, isOverlap: !isOwn && !names.has(token.ref) });
    });
  });
  return mentions;
}

/** The marked value on one side. */
function trace(side, ref, origin) {
  const { homes, caveat } = carry({ homes: [[ref, null]] }, origin, side, valueAcross);
  const mentions = mentionsOf(side, homes);
  const present = withOverlaps(side.data, [...new Set(mentions.map(({ token }) => token.ref))]);
  const names = [...new Set(homes.map(([name]) => name))].filter((name) => present.has(name));
  return { side, names, caveat, mentions, byLine: Map.groupBy(mentions, ({ index }) => index) };
}

function paintMarks() {
  for (const span of $("code").querySelectorAll(".marked")) span.classList.remove("marked", "def", "overlap");
  for (const fold of $("code").querySelectorAll("[data-mentions]")) delete fold.dataset.mentions;
  if (!marked) return;
  for (const { side, byLine } of marked.shown) {
    for (const index of byLine.keys()) {
      if (sheet.elements[side.rowOf[index]].matches(".row"))
        paintCell(sheet.cellAt(side, index), side, index);
    }
  }
  const { side, names, mentions } = marked.walked;
  for (const [holder, held] of Map.groupBy(mentions, ({ index }) => sheet.elements[side.rowOf[index]])) {
    if (holder.matches(".fold"))
      holder.dataset.mentions = `${held.length} × ${names[1] ? "marked" : names[0]}`;
  }
}

function paintCell(cell, side, index) {
  const mentions = marked?.shown.find((each) => each.side === side)?.byLine.get(index);
  for (const span of mentions ? cell.querySelectorAll("code > :not(.aside)") : []) {
    const mention = mentions.find(({ position }) => position === span.tokenPosition);
    if (!mention) continue;
    span.classList.add("marked");
    span.classList.toggle("def", mention.token.role === "def");
    span.classList.toggle("overlap", mention.isOverlap);
  }
}

/** A slot may also be reached by its address, so it has no count of defs and uses to give. */
function tally({ mentions, caveat }) {
  const { register = [], slot = [] } = Object.groupBy(mentions, ({ token }) => token.kind);
  const count = (role) => counted(register.filter(({ token }) => token.role === role).length, role);
  const lines = counted(new Set(slot.map(({ index }) => index)).size, "line");
  const parts = [
    register.length && `${count("def")}, ${count("use")}`,
    slot.length && `${register.length ? "a slot " : ""}on ${lines}`,
    mentions.some(({ isOverlap }) => isOverlap) && "with what overlaps it",
    caveat,
  ];
  return mentions.length ? parts.filter(Boolean).join(", ") : "no trace of it here";
}

/** The value's names on each side, unless they are all the one that was clicked. */
function whereabouts({ ref, shown }) {
  const [old, now] = [shown[0], shown.at(-1)].map(({ names }) => names.join(", ") || "no trace");
  if (old !== now) return [`before: ${old}`, `after: ${now}`];
  return now === ref || !shown[0].names.length ? [] : [`here: ${now}`];
}

function mark(ref, origin) {
  const shown = sheet.sides.map((side) => trace(side, ref, origin));
  const walked =
    shown.find(({ side }) => side === origin) ?? shown.findLast(({ names }) => names.length) ?? shown[0];
  marked = { ref, origin, shown, walked };
  paintMarks();
}

/** The bar at the bottom: an operand's `text` and `facts`, and what is marked. */
function inspect(side, text, facts) {
  const def = marked?.walked.mentions.find(({ token }) => token.role === "def");
  const told = [...(marked ? whereabouts(marked) : []), facts, side.listing.named?.[text]];
  $("marked").textContent = text;
  $("mentions").textContent = marked ? tally(marked.walked) : "";
  $("facts").replaceChildren(...side.withLinks(told.filter(Boolean).join(" · ")));
  $("next-def").textContent = def?.token.kind === "slot" ? "store" : "def";
  $("next-def").hidden = !def;
  $("next-mention").hidden = $("previous-mention").hidden = !marked?.walked.mentions.length;
  $("inspector").hidden = false;
}

function unmark() {
  marked = null;
  $("inspector").hidden = true;
  paintMarks();
}

function jumpToMention(direction, role) {
  const mentions = marked.walked.mentions.filter(({ token }) => !role || token.role === role);
  const found = sheet.jumpAmong(mentions, direction, role ? $("next-def").textContent : "mention");
  if (!found) return;
  inspect(found.side, marked.ref, found.side.factsAt(found.index, found.position));
  $("code").querySelector(".here").scrollIntoView({ block: "nearest" }); // as the bar may have grown
}

$("code").addEventListener("click", ({ target }) => {
  const line = sheet.lineOf(target);
  const isLink = target.closest("a");
  if (!line || !(isLink || getSelection().isCollapsed)) return;
  const { side, index } = line;
  const token = side.tokensAt(index)[target.tokenPosition];
  const facts = token && side.factsAt(index, target.tokenPosition);
  const ref = token?.kind === "register" || token?.kind === "slot" ? token.ref : undefined;
  if (!isLink && !ref && !facts) return unmark();
  sheet.setHere(side, index);
  amendAddress(side.placeOf(index)); // so that Back returns to this line
  if (isLink) return;
  if (ref) mark(ref, side);
  else unmark();
  inspect(side, ref ?? token.text, facts);
  target.scrollIntoView({ block: "nearest" }); // from under the bar
});

/** A long list of defs is cut short. The bar has all of them. */
function shortened(facts) {
  const [others, ...origins] = facts.split(/(?= or (?:line|a clobber|the|outside) )/);
  const more = origins.length + 1 - MOST_SOURCES_IN_TIP;
  if (more < 2) return facts;
  return `${others}${origins.slice(0, -more).join("")} or ${more} more (click to list them)`;
}

function showTip({ target, clientX }) {
  const line = target.tokenPosition !== undefined && sheet.lineOf(target);
  const text = line ? line.side.factsAt(line.index, target.tokenPosition) : target.dataset.tip;
  const tip = $("tip");
  tip.hidden = !text;
  if (!text) return;
  tip.textContent = shortened(text);
  tip.style.left = 0; // so that it is measured with all the room that there is
  const box = target.getBoundingClientRect();
  const fitsBelow = box.bottom + tip.offsetHeight + 8 < innerHeight;
  tip.style.left = `${Math.max(4, Math.min((clientX ?? box.left) - 12, innerWidth - tip.offsetWidth - 4))}px`;
  tip.style.top = `${fitsBelow ? box.bottom + 4 : box.top - tip.offsetHeight - 4}px`;
}

for (const type of ["mouseover", "focusin"]) $("code").addEventListener(type, showTip);
$("code").addEventListener("keydown", ({ key, target }) => {
  if (key !== "Enter" || !target.matches("span")) return;
  getSelection().removeAllRanges();
  target.click();
});
for (const type of ["mouseleave", "scroll", "focusout", "click"])
  $("sheet").addEventListener(type, () => ($("tip").hidden = true));
$("unmark").addEventListener("click", unmark);
$("next-mention").addEventListener("click", () => jumpToMention(1));
$("previous-mention").addEventListener("click", () => jumpToMention(-1));
$("next-def").addEventListener("click", () => jumpToMention(-1, "def"));
