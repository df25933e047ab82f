"use strict";

const localTime = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "medium" });
// What the reader has folded or unfolded, by id, which a refresh must keep.
const unfolded = new Map();
let timer;

function enhance() {
  for (const time of document.querySelectorAll("time")) {
    time.title = time.textContent;
    time.textContent = localTime.format(new Date(time.dateTime));
  }
  schedule();
}

function schedule() {
  clearTimeout(timer);
  const interval = document.getElementById("content")?.dataset.refresh;
  if (interval) {
    const busy = () => document.hidden || !getSelection().isCollapsed || document.querySelector("#content :focus-visible");
    timer = setTimeout(() => (busy() ? schedule() : refresh()), Number(interval));
  }
}

async function refresh() {
  const response = await fetch(location.href).catch(() => null);
  if (!response?.ok) {
    return schedule();
  }
  const fresh = new DOMParser().parseFromString(await response.text(), "text/html").getElementById("content");
  for (const details of fresh.querySelectorAll("details")) {
    details.open = unfolded.get(details.id) ?? details.open;
  }
  const { scrollLeft, scrollTop } = document.getElementById("graph") ?? {};
  document.getElementById("content").replaceWith(fresh);
  document.getElementById("graph")?.scrollTo(scrollLeft, scrollTop);
  enhance();
}

async function act(button) {
  if (button.dataset.confirm && !confirm(button.dataset.confirm)) {
    return;
  }
  button.disabled = true;
  const response = await fetch(button.dataset.post, { method: "POST", body: button.dataset.body }).catch(() => null);
  if (!response?.ok) {
    alert(response ? (await response.json()).detail : "The server cannot be reached.");
  }
  button.disabled = false;
  refresh();
}

document.addEventListener("click", ({ target }) => {
  const details = target.closest("summary")?.parentElement;
  if (details) {
    unfolded.set(details.id, !details.open);
  }
  const step = document.getElementById(target.closest("a[href^='#']")?.getAttribute("href").slice(1));
  if (step) {
    unfolded.set(step.id, (step.open = true));
  }
  if (target.dataset.post) {
    act(target);
  }
});

enhance();
