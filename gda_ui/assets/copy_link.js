// A button that copies the page's address, in which the view's choices stand.

const LINK = "M10 7H7a5 5 0 0 0 0 10h3M14 7h3a5 5 0 0 1 0 10h-3M8 12h8";
const TICK = "M4 13l5 5L20 7";

// A figure's zoom and selection live in the browser, so they follow the address's "#".
function address() {
  const figures = [...document.querySelectorAll(".gda-figure")].flatMap((root) => {
    if (!root.view) return [];
    const { clicked, lassoed, hidden } = root.view.picked;
    const { ranges } = root.view.zoom;
    const touched = clicked !== null || lassoed.length + hidden.length + Object.keys(ranges).length;
    const shown = { view: root.viewName, ranges, clicked, lassoed, hidden };
    return touched ? [[root.dataset.key, shown]] : [];
  });
  const hash = figures.length ? new URLSearchParams({ figures: JSON.stringify(figures) }) : "";
  return Object.assign(new URL(location.href), { hash }).href;
}

async function copy(text) {
  try {
    await navigator.clipboard.writeText(text);
    return true;
  } catch {
    // A classroom is served over plain HTTP, where browsers offer only the older way.
    const field = Object.assign(document.createElement("textarea"), { value: text });
    field.style.cssText = "position:fixed;opacity:0";
    document.body.append(field);
    field.select();
    const done = document.execCommand("copy");
    field.remove();
    return done;
  }
}

export default function ({ parentElement }) {
  if (parentElement.querySelector(".gda-copy")) return;
  const button = Object.assign(document.createElement("button"), { className: "gda-copy" });
  const label = (icon, text) => {
    button.innerHTML = `<svg viewBox="0 0 24 24" aria-hidden="true"><path d="${icon}"/></svg>
      <span aria-live="polite">${text}</span>`;
  };
  button.title = "Copy a link that restores this view";
  button.onclick = async () => {
    if (!(await copy(address()))) return void prompt("The link to this view", address());
    label(TICK, "Copied");
    button.focus();
    setTimeout(() => label(LINK, "Copy link"), 2000);
  };
  label(LINK, "Copy link");
  parentElement.append(button);
}
