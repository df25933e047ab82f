"use strict";

// Buttons and forms with data-post call the REST API, with data-body and their fields as JSON.
// data-confirm asks first, and data-then is the page to go to, in which {id} stands for the answer's id.

function ask(question, action) {
  const dialog = document.getElementById("dialog");
  document.getElementById("question").textContent = question;
  document.getElementById("yes").textContent = action ?? "Close";
  document.getElementById("no").hidden = !action;
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => dialog.addEventListener("close", () => resolve(dialog.returnValue === "yes"), { once: true }));
}

function bodyOf(source) {
  const body = JSON.parse(source.dataset.body ?? "{}");
  for (const field of source.querySelectorAll("[name]")) {
    if (field.value === "") {
      continue;
    }
    if (field.name.startsWith("params.")) {
      body.params = { ...body.params, [field.name.slice("params.".length)]: field.value };
    } else if (field.dataset.type === "days from now") {
      body[field.name] = new Date(Date.now() + field.value * 24 * 3600 * 1000).toISOString();
    } else {
      body[field.name] = field.type === "number" ? Number(field.value) : field.value;
    }
  }
  return Object.keys(body).length ? JSON.stringify(body) : undefined;
}

async function act(source, button) {
  // Read first: a refresh may change the button while the question is open.
  const { post, method = "POST", confirm, then } = source.dataset;
  const body = bodyOf(source);
  if (button.ariaBusy || (confirm && !(await ask(confirm, button.textContent)))) {
    return;
  }
  button.ariaBusy = "true";
  const response = await fetch("/api/v1" + post, { method, body, headers: { "Content-Type": "application/json" } }).catch(() => null);
  const answer = (await response?.json().catch(() => null)) ?? {};
  const problem = response?.ok ? "" : (answer.detail ?? "The server cannot be reached.");
  if (!problem && then) {
    const target = then.replace("{id}", encodeURIComponent(answer.id));
    if (target !== location.pathname) {
      return location.assign(target);
    }
  }
  const alert = source.querySelector("[role=alert]");
  if (alert) {
    Object.assign(alert, { textContent: problem, hidden: !problem });
  } else if (problem) {
    ask(problem);
  }
  for (const shown of source.querySelectorAll("[data-answer]")) {
    shown.textContent = answer[shown.dataset.answer] ?? "";
    shown.parentElement.hidden = !shown.textContent;
  }
  await refresh();
  button.ariaBusy = null;
}

document.addEventListener("click", (event) => {
  const button = event.target.closest("button[data-post]");
  if (button) {
    act(button, button);
  }
  // In a calendar, Shift stretches the chosen range to a day.
  const day = event.target.closest("a[data-stretch]");
  if (day && event.shiftKey) {
    event.preventDefault();
    location.assign(day.dataset.stretch);
  }
});

document.addEventListener("submit", (event) => {
  if (event.target.dataset.post) {
    event.preventDefault();
    act(event.target, event.target.querySelector("button"));
  }
});

document.addEventListener("keydown", (event) => {
  const search = document.querySelector("input[type=search]");
  if (event.key === "/" && search && !event.target.matches("input, textarea, select")) {
    event.preventDefault();
    search.focus();
  }
});

// Going back to a form must find its button ready again.
addEventListener("pageshow", () => document.querySelectorAll("[aria-busy]").forEach((button) => (button.ariaBusy = null)));
