// Building elements. Text always goes in as text, so no name can become markup.

export const byId = (id) => document.getElementById(id);

function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

export const html = (tag, attributes = {}, ...children) =>
  filled(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export const percent = (share, decimals = 1) => `${(100 * share).toFixed(decimals)}%`;

/** Fill a select, and keep its choice if that is still among the values. */
export function offer(select, values, label = (value) => value) {
  const chosen = select.value;
  if (JSON.stringify(values) === JSON.stringify([...select.options].map((each) => each.value))) return;
  select.replaceChildren(...values.map((value) => new Option(label(value), value)));
  if (values.includes(chosen)) select.value = chosen;
}
