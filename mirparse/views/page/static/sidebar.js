// What stands beside the code: a function's passes with their chart, or its graph.

const CHARTED = ["instructions", "spills"];

function svgElement(tag, attributes, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

function showScreens(entry, { screens, timelines }) {
  const hasChoice = screens.length > 1;
  const place = (screen) => ({ function: entry.key, pass: screen.key });
  const hasChart = hasChoice && screens.every((screen) => screen.census);
  $("screens").replaceChildren(
    ...(hasChoice ? screens.map((screen) => screenLink(screen, place(screen))) : []),
  );
  $("chart").replaceChildren(...(hasChart ? CHARTED.map((figure) => chart(screens, figure, place)) : []));
  if (timelines.length) showTimelines(timelines);
  $("screen-choice").replaceChildren(...screens.map((screen) => new Option(flagged(screen), screen.key)));
  for (const id of ["screen-choice", "previous-screen", "next-screen"]) $(id).hidden = !hasChoice;
}

const isFaulty = (screen) => screen.notes.some((note) => note.role === "error");
const flagged = (screen) => (isFaulty(screen) ? `⚠ ${screen.label}` : screen.label);

function screenLink(screen, place) {
  const isQuiet = screen.runs.every(([kind]) => kind === "same" || kind === "ignored");
  const kind = isFaulty(screen) ? "faulty" : isQuiet ? "quiet" : "";
  const made = link(place, kind, element("span", "", flagged(screen)));
  for (const figure of screen.before ? [...CHARTED].reverse() : []) {
    const change = screen.census[figure] - screen.before[figure];
    const amount = figure === "spills" ? counted(Math.abs(change), "spill") : Math.abs(change);
    if (change) made.append(element("span", figure, `${change > 0 ? "+" : "−"}${amount}`));
  }
  return made;
}

/** A bar for each pass, on a scale from 0. The chosen pass is underlined, as a band would pass for a bar. */
function chart(screens, figure, place) {
  const most = Math.max(1, ...screens.map((screen) => screen.census[figure]));
  const bars = screens.map((screen, x) => {
    const height = Math.max(screen.census[figure] / most, 0.02);
    return svgElement(
      "a",
      { href: addressOf(place(screen)), tabindex: -1 },
      svgElement("title", {}, `${screen.label}: ${screen.census[figure]}`),
      svgElement("rect", { class: "reach", x, y: 0, width: 1, height: 1.2 }),
      svgElement("rect", { class: "bar", x: x + 0.1, y: 1 - height, width: 0.8, height }),
      svgElement("rect", { class: "tick", x, y: 1.1, width: 1, height: 0.1 }),
    );
  });
  return framed(figure, "", screens.length, bars);
}

function framed(figure, amount, width, shapes) {
  const picture = svgElement("svg", { viewBox: `0 0 ${width} 1.2`, preserveAspectRatio: "none" }, ...shapes);
  return element("div", figure, element("p", "", figure, element("b", "", amount)), picture);
}

/** Of two logs: a line for each, and the counts after each pass. */
function showTimelines(moments) {
  const both = (moment, figure) => [...new Set([moment.old[figure], moment.new[figure]])].join(" → ");
  const gap = moments.findIndex((moment) => moment.is_gap);
  const lines = (figure) => {
    const most = Math.max(1, ...moments.flatMap((moment) => [moment.old[figure], moment.new[figure]]));
    const shapes = ["new", "old"].map((side) => {
      const heights = moments.map((moment) => 1 - (0.95 * moment[side][figure]) / most);
      return svgElement("polyline", { class: side, points: heights.map((y, x) => [x, y, x + 1, y]) });
    });
    if (gap >= 0) shapes.push(svgElement("rect", { class: "gap", x: gap, y: 1.12, width: "100%", height: 0.08 }));
    return framed(figure, both(moments.at(-1), figure), moments.length, shapes);
  };
  const row = (moment) => {
    const figures = CHARTED.filter((figure) => moment.old[figure] || moment.new[figure]).reverse();
    const counts = figures.map((figure) => element("span", figure, both(moment, figure)));
    return element("div", moment.is_gap ? "gap" : "", element("span", "", moment.label), ...counts);
  };
  const legend = `Old is dashed, new is solid.${gap < 0 ? "" : ` The gap holds from ${moments[gap].label}.`}`;
  $("chart").replaceChildren(...CHARTED.map(lines), element("small", "", legend));
  $("screens").replaceChildren(...moments.map(row));
}

function showChosenScreen(screens, screen) {
  const chosen = screens.indexOf(screen);
  if (screen.census) {
    for (const list of [$("screens"), ...$("chart").querySelectorAll("svg")])
      [...list.children].forEach((each, position) => setCurrent(each, position === chosen));
    for (const each of $("chart").children) each.querySelector("b").textContent = screen.census[each.className];
  }
  ($("screens").querySelector(".gap") ?? $("screens").children[chosen])?.scrollIntoView({ block: "nearest" });
  $("screen-choice").selectedIndex = chosen;
  $("previous-screen").disabled = chosen === 0;
  $("next-screen").disabled = chosen === screens.length - 1;
  $("screen-title").textContent = screen.label;
  $("screen-remark").textContent = screen.remark;
}

/** `graph.svg` is Graphviz's drawing, and `graph.blocks` has the block for the title of each node. */
function showGraph(graph, side) {
  $("graph").replaceChildren();
  if (!graph) return;
  const picture = new DOMParser().parseFromString(graph.svg, "image/svg+xml").documentElement;
  for (const node of picture.querySelectorAll(".node")) {
    const index = side.labels.get(graph.blocks[node.querySelector("title").textContent]);
    const depth = side.listing.depths[index];
    node.dataset.index = index;
    node.classList.toggle("loop", depth > 0);
    node.style.setProperty("--depth", Math.min(depth, 4));
    node.addEventListener("click", () => go(side.placeOf(index)));
  }
  for (const title of picture.querySelectorAll("title")) title.remove();
  // It shrinks to fit, but only while it can be read.
  const { width } = picture.viewBox.baseVal;
  picture.removeAttribute("height");
  picture.style.width = `clamp(${0.95 * width}px, 100%, ${1.25 * width}px)`;
  $("graph").append(picture);
  showBlockInGraph(0, false);
}

/** Of the block that holds the line with this index. */
function showBlockInGraph(index, isChosen = true) {
  const nodes = [...$("graph").querySelectorAll(".node")].sort((a, b) => a.dataset.index - b.dataset.index);
  const holder = nodes.findLast((node) => Number(node.dataset.index) <= index);
  for (const node of nodes) setCurrent(node, isChosen && node === holder);
  holder?.scrollIntoView({ block: "center", inline: "center" });
}
