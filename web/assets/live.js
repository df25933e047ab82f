// #content follows the server every data-refresh milliseconds. It is changed in place, so that focus,
// scrolling, zoom and what is being typed stay as they are.

// The ids of what the reader has folded or unfolded.
const toggled = new Set();
let timer;
let latestRefresh = 0;

function scheduleRefresh() {
  clearTimeout(timer);
  const interval = document.getElementById("content")?.dataset.refresh;
  if (interval) {
    // A log that is scrolled up from its end is being read.
    const reading = () => document.hidden || !getSelection().isCollapsed || [...document.querySelectorAll(".log")].some((log) => log.scrollTop < -8);
    timer = setTimeout(() => (reading() ? scheduleRefresh() : refresh()), Number(interval));
  }
}

async function refresh() {
  const turn = ++latestRefresh;
  const response = await fetch(location.href).catch(() => null);
  const text = response?.ok && (await response.text().catch(() => ""));
  if (turn !== latestRefresh) {
    return;
  }
  const fresh = text && new DOMParser().parseFromString(text, "text/html").getElementById("content");
  const stale = document.getElementById("stale");
  stale.hidden = response?.ok;
  stale.textContent = response?.status === 401 ? "This page is out of date: log in again." : "This page is out of date: the server does not answer. Trying again.";
  if (fresh) {
    showTimes(fresh);
    morph(document.getElementById("content"), fresh);
  }
  scheduleRefresh();
}

function morph(old, fresh) {
  if (old.nodeType !== Node.ELEMENT_NODE) {
    if (old.nodeValue !== fresh.nodeValue) {
      old.nodeValue = fresh.nodeValue;
    }
    return;
  }
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    const readersOwn = name === "style" || name === "aria-busy" || (name === "open" && toggled.has(old.id));
    if (!readersOwn && value !== old.getAttribute(name)) {
      value === null ? old.removeAttribute(name) : old.setAttribute(name, value);
    }
  }
  const byID = new Map([...old.children].filter((child) => child.id).map((child) => [child.id, child]));
  let at = old.firstChild;
  for (const child of [...fresh.childNodes]) {
    const twin = child.id ? byID.get(child.id) : at?.nodeName === child.nodeName && !at.id && at;
    if (!twin) {
      old.insertBefore(child, at);
      continue;
    }
    byID.delete(twin.id);
    at = removeUpTo(at, twin, byID).nextSibling;
    if (!twin.matches?.("[role=alert]")) {
      morph(twin, child);
    }
  }
  removeUpTo(at, null, byID);
}

function removeUpTo(node, end, byID) {
  while (node !== end) {
    const next = node.nextSibling;
    byID.delete(node.id);
    node.remove();
    node = next;
  }
  return end;
}

function unfoldTarget(id) {
  for (let details = document.getElementById(id)?.closest("details"); details; details = details.parentElement.closest("details")) {
    details.open = true;
    toggled.add(details.id);
  }
}

document.addEventListener("click", ({ target }) => {
  toggled.add(target.closest("summary")?.parentElement.id);
  unfoldTarget(target.closest("a[href^='#']")?.getAttribute("href").slice(1));
});

document.addEventListener("DOMContentLoaded", () => {
  unfoldTarget(location.hash.slice(1));
  document.getElementById("grid")?.scrollBy(1e6, 0);
  scheduleRefresh();
});
