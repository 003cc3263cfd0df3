// A list with filters, which the hub gives a page at a time. Both the filters and the page are in the address.

import { atWork } from "./buttons.js";
import { h } from "./dom.js";
import { addressQuery, setInAddress, valuesIn } from "./memory.js";

export const textFilter = (name, label, type = "text") =>
  h("input", { name, type, placeholder: label, "aria-label": label });
export const labelled = (label, control) => Object.assign(control, { ariaLabel: label });

/** `tools` is the page's. `query()` is what to ask the hub, and `pager(next)` draws Newer and Older. */
export function listing(refresh, ...controls) {
  let cursors = addressQuery().get("pages")?.split(",") ?? [];

  function turnTo(stack) {
    cursors = stack;
    setInAddress({ pages: stack.join(",") });
    return refresh();
  }

  const onsubmit = (event) => event.preventDefault();
  const tools = h("form.tools", { role: "search", oninput: () => turnTo([]), onsubmit }, controls);
  const filters = () => Object.entries(valuesIn(tools)).map(([name, value]) => [name, value.trim()]);
  const button = (label, stack) =>
    h("button", { disabled: !stack, onclick: ({ target }) => atWork(target, () => turnTo(stack)) }, label);
  return {
    tools,
    query: () => ({ ...Object.fromEntries(filters()), cursor: cursors.at(-1) }),
    isFiltered: () => filters().some(([, value]) => value),
    isFirstPage: () => !cursors.length,
    pager: (next) =>
      h("div.tools.pager",
        button("Newer", cursors.length > 0 && cursors.slice(0, -1)),
        button("Older", next && [...cursors, next])),
  };
}
