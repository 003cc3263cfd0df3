// What Back, Forward and a reload bring back.
//
// Filters and periods go in the address, so that a link has them too. What is typed into a form may be private, so it
// is given back only to whoever typed it. It goes in the tab's storage, since its history cannot be erased.

const FORM = "lowtide.form.";

let owner = null;

export const rememberFor = (name) => (owner = name);
export const recall = () => (history.state?.owner === owner ? history.state : {});
export const remember = (values) => replaceEntry({ ...recall(), ...values, owner });

export const addressQuery = () => new URLSearchParams(location.hash.replace(/^[^?]*/, ""));

/** Sets these in the address's query, and takes out those that are empty. */
export function setInAddress(values) {
  const query = addressQuery();
  for (const [name, value] of Object.entries(values)) value ? query.set(name, value) : query.delete(name);
  replaceEntry(history.state, `${location.hash.split("?")[0] || "#/"}${query.size ? `?${query}` : ""}`);
}

function replaceEntry(state, address) {
  try {
    history.replaceState(state, "", address);
  } catch {
    // Safari allows only so many in ten seconds. The next one catches up.
  }
}

const controlsIn = (root) => [...root.querySelectorAll("input[name], select[name], textarea[name]")];
export const valuesIn = (root) => Object.fromEntries(controlsIn(root).map(({ name, value }) => [name, value]));

/** A list keeps its own choice if it lacks the value, unless it is a list of names, which may be yet to load. */
export function fillIn(root, values) {
  for (const control of controlsIn(root).filter(({ name }) => Object.hasOwn(values, name))) {
    const value = values[control.name];
    if (control.options && ![...control.options].some((option) => option.value === value)) {
      if (!control.classList.contains("names")) continue;
      control.add(new Option(value, value));
    }
    control.value = value;
  }
}

export function keepInAddress(tools) {
  fillIn(tools, Object.fromEntries(addressQuery()));
  tools.addEventListener("input", () => setInAddress(valuesIn(tools)));
}

export function keepInHistory(form) {
  const key = recall().formKey ?? FORM + crypto.getRandomValues(new Uint32Array(2)).join("-");
  fillIn(form, JSON.parse(sessionStorage.getItem(key)) ?? {});

  function keep() {
    remember({ formKey: key });
    sessionStorage.setItem(key, JSON.stringify(valuesIn(form)));
  }

  for (const type of ["input", "change"]) form.addEventListener(type, keep);
}

export function forgetForms() {
  for (const key of Object.keys(sessionStorage)) if (key.startsWith(FORM)) sessionStorage.removeItem(key);
}
