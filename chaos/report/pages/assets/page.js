"use strict";

const THEME = "schedchaos-theme";

// A browser may refuse its storage to a page. A choice then lasts until the page is left.
function withStorage(use) {
  try {
    return use(localStorage);
  } catch {
    return null;
  }
}

function offerThemes() {
  const button = document.getElementById("theme");
  const root = document.documentElement;
  const system = matchMedia("(prefers-color-scheme: dark)");
  const isDark = () => (root.dataset.theme ? root.dataset.theme === "dark" : system.matches);
  const label = () => (button.textContent = isDark() ? "Light theme" : "Dark theme");
  button.addEventListener("click", () => {
    root.dataset.theme = isDark() ? "light" : "dark";
    // A reader who goes back to the system's theme follows the system again.
    const isOwn = isDark() !== system.matches;
    withStorage((kept) => (isOwn ? kept.setItem(THEME, root.dataset.theme) : kept.removeItem(THEME)));
    label();
  });
  const chosen = withStorage((kept) => kept.getItem(THEME));
  if (chosen === "light" || chosen === "dark") root.dataset.theme = chosen;
  system.addEventListener("change", label);
  label();
  button.hidden = false;
}

function offerCopying(button) {
  button.addEventListener("click", async () => {
    const source = document.getElementById(button.dataset.copy);
    getSelection().selectAllChildren(source);
    try {
      await navigator.clipboard.writeText(source.textContent);
      button.textContent = "Copied";
    } catch {
      // Pages served over plain HTTP have no clipboard.
      button.textContent = "Selected";
    }
  });
  button.hidden = false;
}

offerThemes();
document.querySelectorAll("[data-copy]").forEach(offerCopying);
