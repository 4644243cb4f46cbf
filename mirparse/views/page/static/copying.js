// A selection of a line or more is copied as MIR: whole lines of one side, with those that folds hide.

let selectedSide = "new";

$("code").addEventListener("mousedown", ({ target, shiftKey }) => {
  if (shiftKey) return;
  selectedSide = sheet.lineOf(target)?.side.name ?? "new";
  $("sheet").className = `from-${selectedSide}`;
});

/** Whether all of a line is selected, and not only some operands. */
function isWhole(range, cell) {
  return cell && range.toString().includes(cell.querySelector("code").textContent.trim());
}

function selectedLines(range, side) {
  const isSelected = (index) => range.intersectsNode(sheet.elements[side.rowOf[index]]);
  const indexes = [...side.listing.lines.keys()];
  let [first, last] = [indexes.findIndex(isSelected), indexes.findLastIndex(isSelected)];
  // A selection that reaches only the start of a line does not take that line.
  const code = last > first && sheet.cellAt(side, last)?.querySelector("code");
  if (code && range.comparePoint(code, code.childNodes.length) > 0) {
    const taken = range.cloneRange();
    taken.setStart(code, 0);
    if (!taken.toString()) last--;
  }
  if (first < 0 || (first === last && !isWhole(range, sheet.cellAt(side, first)))) return [];
  for (const [start, end] of side.listing.bundles) {
    if (start <= last && end >= first) [first, last] = [Math.min(first, start), Math.max(last, end)];
  }
  return indexes.slice(first, last + 1);
}

document.addEventListener("copy", (event) => {
  const selection = getSelection();
  if (!sheet?.sides.length || selection.isCollapsed) return;
  const side = sheet.side(selectedSide);
  const lines = selectedLines(selection.getRangeAt(0), side);
  if (!lines.length) return;
  event.clipboardData.setData("text/plain", lines.map((index) => `${side.textAt(index)}\n`).join(""));
  event.preventDefault();
});
