// The list of functions: searching and sorting the rows that the template wrote.

const functionTable = document.querySelector("#functions tbody");
const sortButtons = [...document.querySelectorAll("[data-sort]")];
const entries = [...functionTable.rows].map((row, number) => ({
  row,
  number,
  key: row.dataset.key,
  name: row.querySelector("a").textContent,
  subtitle: row.cells[0].title,
  names: JSON.parse(row.dataset.names),
}));
let listedEntries = entries;

function arrangeOverview({ function: name, search = "", sort, reverse, cause }, notices = []) {
  const named = name === undefined ? [] : entriesNamed(name);
  const words = search.toLowerCase().split(/\s+/);
  const hasWords = (text) => words.every((word) => text.toLowerCase().includes(word));
  const column = sortButtons.findIndex((button) => button.dataset.sort === sort);
  const figure = (entry) => Number(entry.row.cells[column].textContent) || 0;

  if (sort && column < 0) {
    notices.push(`There is no column '${sort}' to sort by.`);
    sort = undefined;
  }
  if (cause && !entries.some((entry) => entry.row.dataset.cause === cause)) {
    notices.push(`No function has the cause '${cause}', so all are listed.`);
    cause = undefined;
  }
  showNotices(notices);
  $("home").href = addressOf({ search: search || undefined, sort, reverse, cause }).replace(/^#$/, "#all");

  listedEntries = (named.length ? named : entries).filter(
    (entry) =>
      hasWords([entry.name, entry.subtitle, entry.key, ...entry.names].join(" ")) &&
      (!cause || entry.row.dataset.cause === cause),
  );
  // What --function finds comes first, and a match in the name itself before one in its parameters.
  const exact = new Set(entriesNamed(search));
  const rank = (entry) => 2 * exact.has(entry) + hasWords(entry.name);
  if (column < 0) listedEntries.sort((a, b) => rank(b) - rank(a));
  else listedEntries.sort((a, b) => (column ? figure(b) - figure(a) : a.name.localeCompare(b.name)));
  if (reverse) listedEntries.reverse();

  functionTable.replaceChildren();
  for (const entry of listedEntries) functionTable.append(entry.row);
  $("search").value = search;
  $("found").textContent =
    search || cause || named.length ? `${listedEntries.length} of ${entries.length}` : "";
  sortButtons.forEach((button, position) => {
    const direction = position > 0 === Boolean(reverse) ? "ascending" : "descending";
    button.parentElement.ariaSort = position === column ? direction : null;
  });
  for (const each of document.querySelectorAll("#causes a")) {
    setCurrent(each, each.dataset.cause === cause);
    each.href = addressOf({ cause: each.dataset.cause === cause ? undefined : each.dataset.cause });
  }
}

function rearrange(changes) {
  amendAddress({ function: undefined, ...changes });
  arrangeOverview(currentPlace());
}

$("search").addEventListener("input", () => rearrange({ search: $("search").value || undefined }));
$("search").addEventListener("keydown", (event) => {
  if (event.key === "Enter" && listedEntries.length) go({ function: listedEntries[0].key });
});
$("functions").addEventListener("keydown", (event) => {
  const distance = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (!distance) return;
  event.preventDefault();
  const position = (event.target.closest("tbody tr")?.sectionRowIndex ?? -1) + distance;
  (position < 0 ? $("search") : listedEntries[position]?.row.querySelector("a"))?.focus();
});
for (const button of sortButtons) {
  button.addEventListener("click", () => {
    const { sort, reverse } = currentPlace();
    rearrange({
      sort: button.dataset.sort,
      reverse: sort === button.dataset.sort && !reverse ? 1 : undefined,
    });
  });
}
