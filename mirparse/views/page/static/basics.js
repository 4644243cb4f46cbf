// What the other files build on. They are joined into one module, in the order of document.py's list.
// Text from the input reaches the document only as text nodes and attribute values.

const $ = (id) => document.getElementById(id);

function element(tag, className = "", ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

function link(place, className, ...children) {
  return Object.assign(element("a", className, ...children), { href: addressOf(place) });
}

function counted(number, noun) {
  return `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
}

function setCurrent(target, isCurrent) {
  if (isCurrent) target.setAttribute("aria-current", "true");
  else target.removeAttribute("aria-current");
}

// The address holds all that is worth coming back to: a function, a pass, a line and its side;
// or, with no function, how the list is searched and sorted.

function currentPlace() {
  return Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
}

function addressOf(place) {
  return "#" + new URLSearchParams(Object.entries(place).filter(([, value]) => value !== undefined));
}

/** Also if it is the address already, so that a link works twice. An entry of the history has an id. */
function goTo(address) {
  history[address === location.hash ? "replaceState" : "pushState"](Math.random(), "", address);
  showPlace();
}

function go(place) {
  goTo(addressOf(place));
}

/** Changes the address, but shows nothing anew and adds nothing to the history. */
function amendAddress(changes) {
  history.replaceState(history.state, "", addressOf({ ...currentPlace(), ...changes }));
}

/** The data of the nth function, which entry.py packed. */
async function unpack(number) {
  const packed = atob($(`data-${number}`).textContent);
  const bytes = new Uint8Array(packed.length);
  for (let at = 0; at < packed.length; at++) bytes[at] = packed.charCodeAt(at);
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  const data = await new Response(stream).json();
  const named = (values) => Object.fromEntries(data.token_fields.map((field, at) => [field, values[at]]));
  return { ...data, tokens: data.tokens.map(named) };
}
