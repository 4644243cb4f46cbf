// What stands above the code: messages, the sections of --dump, and changes that are on no line.

const MOST_OPEN_CHANGES = 4; // more start closed, so that the code is in view

/** Its content is made when it is first opened. */
function disclosure(summary, content, isOpen = false) {
  const details = element("details", "", element("summary", "", summary));
  const fill = () => details.append(content());
  if (isOpen) fill();
  else details.addEventListener("toggle", fill, { once: true });
  details.open = isOpen;
  return details;
}

function branchList(branches) {
  const list = element("ul");
  for (const [, text, remark, children] of branches) {
    list.append(element("li", "", text, element("span", "", remark), branchList(children)));
  }
  return branches.length ? list : "";
}

function changeList(changes) {
  const list = element("div", "keys");
  for (const [sign, text] of changes) {
    const kind = "+>".includes(sign) ? "added" : "removed";
    list.append(element("div", `cell ${kind}`, element("span", "gutter"), element("code", "", text)));
  }
  return list;
}

function showPreface({ notes, sections, elsewhere, runs }) {
  const parts = notes.map(
    (note) => sheet.side("new")?.note(note) ?? element("p", `note ${note.role}`, ...note.parts),
  );
  if (sections.length) {
    parts.push(disclosure(sections.map(([, text]) => text).join(", "), () => branchList(sections)));
  }
  if (elsewhere.length) {
    const summary = `${counted(elsewhere.length, "change")} outside the code`;
    const isOpen = elsewhere.length <= MOST_OPEN_CHANGES || !runs.some(([kind]) => kind === "changed");
    parts.push(disclosure(summary, () => changeList(elsewhere), isOpen));
  }
  $("preface").replaceChildren(...parts);
}
