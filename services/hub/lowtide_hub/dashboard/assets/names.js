// Lists to choose a cluster or a team from.

import { get } from "./api.js";
import { h } from "./dom.js";

export const clusterChoice = (name, none = "Any cluster") => nameChoice(name, none, "clusters");
export const teamChoice = (name, none = "Any team", more = ["admin"]) => nameChoice(name, none, "teams", more);

/** `none` is the label of the empty value. A name that is chosen stays listed, even if the hub no longer has it. */
function nameChoice(name, none, kind, more = []) {
  const select = h("select.names", { name }, h("option", { value: "" }, none));

  function list(answer) {
    const chosen = select.value;
    const names = new Set([...answer[kind].map((each) => each.name), ...more, chosen].filter(Boolean).sort());
    select.replaceChildren(select.options[0], ...[...names].map((value) => h("option", { value }, value)));
    select.value = chosen;
  }

  /** The page itself tells of a hub that is away. This only tries again when the list is next wanted. */
  function load() {
    select.onfocus = null;
    get([kind]).then(list, () => (select.onfocus = load));
  }

  load();
  return select;
}
