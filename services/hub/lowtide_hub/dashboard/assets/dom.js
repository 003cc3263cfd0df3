// Elements are built from values, and never parsed from strings, so users' text stays text.

const SVG = new Set(["svg", "g", "defs", "path", "rect", "line", "text", "title", "circle", "linearGradient", "stop"]);
const HANDLERS = ["onclick", "oninput", "onsubmit"];
/** Attributes that follow from what the person did, and so outlast a redraw. */
const LASTING = ["open", "aria-busy"];
const NEAR_END_PX = 8;

/** `h("td.number", {title: "…"}, child, …)`. `svg:a` is a link in a picture. */
export function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = SVG.has(tag) || tag.startsWith("svg:")
    ? document.createElementNS("http://www.w3.org/2000/svg", tag.replace("svg:", ""))
    : document.createElement(tag);
  if (classes.length) element.classList.add(...classes);
  if (children[0]?.constructor === Object) {
    for (const [name, value] of Object.entries(children.shift())) {
      if (HANDLERS.includes(name)) element[name] = value;
      else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : value);
    }
  }
  element.append(...present(children));
  return element;
}

/** Makes `parent` hold `children`, changing only what differs, so that focus, selection and scrolling survive. */
export function update(parent, ...children) {
  const wanted = present(children).map((child) => (child instanceof Node ? child : new Text(child)));
  const alike = Map.groupBy(parent.childNodes, identity);
  const kept = wanted.map((fresh) => alike.get(identity(fresh))?.shift());
  // Those that go are removed first, since a node that is moved past them would lose the focus.
  for (const gone of [...alike.values()].flat()) gone.remove();
  let next = parent.firstChild;
  wanted.forEach((fresh, index) => {
    const old = kept[index];
    if (old === next) next = next.nextSibling;
    else parent.insertBefore(old ?? fresh, next);
    if (old instanceof Text) old.data === fresh.data || (old.data = fresh.data);
    else if (old) updateElement(old, fresh);
  });
}

function updateElement(old, fresh) {
  for (const { name } of [...old.attributes]) {
    if (!fresh.hasAttribute(name) && !LASTING.includes(name)) old.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  for (const name of HANDLERS) old[name] = fresh[name];
  update(old, [...fresh.childNodes]);
}

/** Makes a change, and keeps each `data-follow` box under `root` at its end, unless the person has scrolled it up. */
export function following(root, change) {
  const boxes = () => [...root.querySelectorAll("[data-follow]")];
  const scrolledUp = boxes().filter((box) => box.scrollHeight - box.scrollTop - box.clientHeight > NEAR_END_PX);
  change();
  for (const box of boxes()) if (!scrolledUp.includes(box)) box.scrollTop = box.scrollHeight;
}

const identity = (node) => `${node.nodeName} ${node.dataset?.key ?? node.getAttribute?.("class")}`;
const present = (children) => children.flat(Infinity).filter((child) => child != null && child !== false && child !== "");
