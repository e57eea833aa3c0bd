// Mounts a LiveView in a Streamlit page.

const BASE_FONT = 15; // As in .streamlit/config.toml.

// Shared by all views of the page, and kept while the user moves between pages.
const shared = (window.gdaPlots ??= { loading: null, zooms: new Map() });

function loaded(tag, properties) {
  return new Promise((onload, onerror) => {
    document.head.append(Object.assign(document.createElement(tag), properties, { onload, onerror }));
  });
}

function load({ plotly, folder }) {
  const parts = () => [
    import(`${location.origin}${folder}/live.js`),
    loaded("script", { src: plotly }),
    loaded("link", { rel: "stylesheet", href: `${folder}/live.css` }),
  ];
  shared.loading ??= Promise.all(parts()).catch(() => {
    shared.loading = null;
    throw new Error("The plotting scripts did not load. Reload the page to try again.");
  });
  return shared.loading;
}

// Streamlit announces no change of theme, but a transition on one of its colours ends in an event.
function followTheme(live) {
  const probe = document.createElement("i");
  probe.style.cssText = "position:absolute;color:var(--st-background-color);transition:color 1ms";
  live.view.root.append(probe);
  const check = () => {
    const [red, green, blue] = getComputedStyle(probe).color.match(/[\d.]+/g)?.map(Number) ?? [];
    const theme = red + green + blue < 384 ? "dark" : "light";
    if (theme !== live.theme) live.setTheme(theme);
  };
  probe.addEventListener("transitionend", check);
  new ResizeObserver(check).observe(live.root); // A hidden plot gets no transition.
  check();
}

// Copy link (assets/copy_link.js) writes each figure's zoom and selection after the address's "#".
function fromLink() {
  try {
    const { hash } = new URL(performance.getEntriesByType("navigation")[0].name);
    return new Map(JSON.parse(new URLSearchParams(hash.slice(1)).get("figures")));
  } catch {
    return new Map();
  }
}

function restore(view, data) {
  const wanted = (shared.linked ??= fromLink()).get(data.key);
  if (wanted?.view !== data.view) return false;
  shared.linked.delete(data.key);
  const list = (items, test) => (Array.isArray(items) ? items.filter(test) : []);
  for (const [axis, ends] of Object.entries(wanted.ranges ?? {})) {
    const range = list(ends, Number.isFinite);
    if (/^[xy]axis\d*$/.test(axis) && range.length === 2) view.zoom.ranges[axis] = range;
  }
  view.picked = {
    clicked: Number.isInteger(wanted.clicked) ? wanted.clicked : null,
    lassoed: list(wanted.lassoed, Number.isInteger),
    hidden: list(wanted.hidden, (key) => typeof key === "string"),
  };
  return true;
}

function create(root, LiveView) {
  const live = new LiveView(root, window.Plotly, {
    magnification: () => parseFloat(getComputedStyle(document.documentElement).fontSize) / BASE_FONT,
    send(message) {
      const { picked, zoom } = live.view;
      const { data, setStateValue } = root.latest;
      const clicked = data.options.clicking ? null : picked.clicked;
      setStateValue("message", { ...message, picked: { ...picked, clicked, ranges: zoom.ranges, view: data.view } });
    },
  });
  live.view.root.view = live.view;
  live.view.onPick = ({ clicked }) => {
    const isNew = root.latest.data.options.clicking && clicked !== null && clicked !== root.told;
    root.told = clicked;
    if (isNew) live.report("click", clicked);
    else live.connection.send({ rerun: true });
  };
  followTheme(live);
  return live;
}

function update(root, LiveView) {
  const { data } = root.latest;
  const live = (root.live ??= create(root, LiveView));
  const { view } = live;
  Object.assign(view.root.dataset, { key: data.key, figure: data.name });
  view.root.ariaLabel = data.title;
  const moved = view.root.viewName !== data.view;
  if (moved) {
    view.root.viewName = data.view;
    view.picked = structuredClone(data.picked);
    if (shared.zooms.get(data.key)?.view !== data.view) {
      shared.zooms.set(data.key, { view: data.view, ranges: {}, tool: data.options.placing ? false : null });
    }
    view.zoom = shared.zooms.get(data.key);
    view.redraw();
  }
  live.update(data, moved);
  // The page keeps a click and marks it. Our own ring lasts only until its answer.
  if (data.options.clicking && root.told != null && !live.connection.waitsFor("click")) {
    view.picked.clicked = root.told = null;
    view.redraw();
  }
  const unreported = moved && Object.keys(view.zoom.ranges).length && !data.picked.ranges;
  if ((moved && restore(view, data)) || unreported) view.onPick(view.picked);
}

export default function (component) {
  const { parentElement, setStateValue, data: [data] } = component;
  let root = parentElement.querySelector(".gda-live");
  root ??= parentElement.appendChild(Object.assign(document.createElement("div"), { className: "gda-live" }));
  root.latest = { data, setStateValue };
  root.style.setProperty("--gda-height", data.height ? `calc(${data.height} * var(--gda-unit, 1px))` : "var(--gda-fill)");
  root.style.minHeight = "var(--gda-height)"; // Keeps its room while the scripts load.
  load(data.scripts).then(
    ([{ LiveView }]) => update(root, LiveView),
    (error) => (root.textContent = error.message),
  );
  return () => setTimeout(() => root.isConnected || root.live?.close());
}
