// The story so far: a line for each move, which opens the position before it.

import { button, byId, html } from "./dom.js";

const log = byId("log");

/** Lines are changed in place, so that the focus stays. From memory, there is only the last line. */
export function showLog({ log: texts, moves_made: made, move }) {
  const [first, hadFocus] = [made + 1 - texts.length, log.contains(document.activeElement)];
  while (log.children.length > texts.length) log.lastChild.remove();
  while (log.children.length < texts.length) log.append(html("li", {}, button({}, null)));
  const lines = [...log.querySelectorAll("button")];
  const current = lines[move - first] ?? lines.at(-1);
  if (hadFocus && !log.contains(document.activeElement)) current.focus({ preventScroll: true });
  const entry = lines.includes(document.activeElement) ? document.activeElement : current;
  lines.forEach((line, at) => {
    if (line.textContent !== texts[at]) line.textContent = texts[at];
    line.parentElement.value = first + at;
    line.dataset.move = Math.max(first + at, 1);
    line.tabIndex = line === entry ? 0 : -1;
    line.setAttribute("aria-current", line === current);
  });
  follow();
}

/** It holds still for someone who is choosing a line. */
function follow() {
  const current = log.querySelector("[aria-current=true]");
  if (!current || log.matches(":hover") || log.querySelector(":focus-visible")) return;
  log.scrollTop = current.offsetTop + current.offsetHeight - log.clientHeight + 8;
}

new ResizeObserver(follow).observe(log);
log.onmouseleave = follow;
