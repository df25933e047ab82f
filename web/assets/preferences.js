// The theme and the time zone are kept in the browser.

function preference(name, value) {
  try {
    return value ? localStorage.setItem(`flowd-${name}`, value) : localStorage.getItem(`flowd-${name}`);
  } catch {
    return null; // storage is turned off
  }
}

let inUTC = preference("zone") === "UTC";
document.documentElement.dataset.theme = preference("theme") ?? "";

function showTimes(root) {
  const style = { month: "short", day: "numeric", hour: "2-digit", minute: "2-digit", second: "2-digit", hourCycle: "h23", timeZone: inUTC ? "UTC" : undefined };
  const thisYear = new Intl.DateTimeFormat(undefined, style);
  const anyYear = new Intl.DateTimeFormat(undefined, { ...style, year: "numeric" });
  const words = (date) => (date.getFullYear() === new Date().getFullYear() ? thisYear : anyYear).format(date);
  for (const time of root.querySelectorAll("time")) {
    time.title = time.dateTime;
    time.textContent = words(new Date(time.dateTime));
  }
  for (const link of root.querySelectorAll("[data-when]")) {
    link.title = `${link.title.split("\n")[0]}\n${words(new Date(link.dataset.when))}`;
  }
  const city = thisYear.resolvedOptions().timeZone.split("/").pop().replaceAll("_", " ");
  document.getElementById("zone").textContent = city === "UTC" ? city : `${city} time`;
}

document.addEventListener("DOMContentLoaded", () => showTimes(document));

document.addEventListener("click", ({ target }) => {
  if (target.id === "zone") {
    inUTC = !inUTC;
    preference("zone", inUTC ? "UTC" : "local");
    showTimes(document);
  } else if (target.id === "theme") {
    const { dataset } = document.documentElement;
    const dark = dataset.theme ? dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
    preference("theme", (dataset.theme = dark ? "light" : "dark"));
  }
});
