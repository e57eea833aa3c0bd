// A page of the published site: a tab for each live view, which is built when it is first shown.
/* global LiveView, Plotly */
const darkness = matchMedia("(prefers-color-scheme: dark)");
const tabs = [...document.querySelectorAll('[role="tab"]')];
const sections = [...document.querySelectorAll("main > section")];

function showTab(chosen) {
  tabs.forEach((tab, at) => (tab.ariaSelected = at === chosen));
  sections.forEach((section, at) => (section.hidden = at !== chosen));
  const root = sections[chosen].querySelector(".picture");
  if (root.live) return;
  const follow = () => root.live.setTheme(darkness.matches ? "dark" : "light");
  root.live = new LiveView(root, Plotly);
  root.live.embed(JSON.parse(sections[chosen].querySelector("script").textContent));
  darkness.addEventListener("change", follow);
  follow();
}

tabs.forEach((tab, at) => (tab.onclick = () => showTab(at)));
showTab(0);
