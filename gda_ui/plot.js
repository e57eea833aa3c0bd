// Mounts a FigureView in a Streamlit page. plot.py puts the scripts that it uses before this.

const BASE_FONT = 15; // As in .streamlit/config.toml.

// Shared by all plots of the page, and kept while the user moves between pages.
const shared = (window.gdaPlots ??= { loading: null, zooms: new Map() });
const frames = (window.gdaFrames ??= new Map()); // map/ahead.js fills it.

function loadPlotly(source) {
  shared.loading ??= new Promise((resolve, reject) => {
    const script = Object.assign(document.createElement("script"), { src: source });
    script.onload = () => resolve(window.Plotly);
    script.onerror = () => {
      shared.loading = null;
      reject(new Error("The plotting script did not load. Reload the page to try again."));
    };
    document.head.append(script);
  });
  return shared.loading;
}

// Streamlit announces no change of theme, but a transition on one of its colours ends in an event.
function followTheme(view) {
  const probe = document.createElement("i");
  probe.style.cssText = "position:absolute;color:var(--st-background-color);transition:color 1ms";
  view.root.append(probe);
  const check = () => {
    const [red, green, blue] = getComputedStyle(probe).color.match(/[\d.]+/g)?.map(Number) ?? [];
    const theme = red + green + blue < 384 ? "dark" : "light";
    if (theme === view.theme) return;
    view.theme = theme;
    view.redraw();
  };
  probe.addEventListener("transitionend", check);
  new ResizeObserver(check).observe(view.root); // A hidden plot gets no transition.
  check();
}

// Text and marks grow with the page's type, as they must when presenting.
function enlarge(spec) {
  const factor = parseFloat(getComputedStyle(document.documentElement).fontSize) / BASE_FONT;
  if (factor <= 1) return;
  spec.fontSize *= factor;
  for (const { marker, line, textfont } of spec.traces) {
    if (marker?.size) marker.size = marker.size.map?.((size) => size * factor) ?? marker.size * factor;
    if (line?.width) line.width *= factor;
    if (textfont?.size) textfont.size *= factor;
  }
}

// Reports where in the first panel a click or a tap fell, whether or not a mark is there.
function listenForPlacing(root) {
  const { canvas } = root.view;
  const place = (start, { type, clientX, clientY }) => {
    if (type !== "pointerup" || Math.hypot(clientX - start.clientX, clientY - start.clientY) > 8) return;
    const box = canvas.getBoundingClientRect();
    const { xaxis: x, yaxis: y } = canvas._fullLayout;
    const [across, down] = [clientX - box.x - x._offset, clientY - box.y - y._offset];
    if (across < 0 || across > x._length || down < 0 || down > y._length) return;
    root.latest.setTriggerValue("placed", [x.p2d(across), y.p2d(down)]);
  };
  canvas.addEventListener("pointerdown", (start) => {
    if (!root.latest.data.placing || start.button || !canvas._fullLayout) return;
    // Plotly covers the page during a gesture, so only the window hears of its end.
    const gesture = new AbortController();
    const end = (event) => {
      gesture.abort();
      place(start, event);
    };
    for (const type of ["pointerup", "pointercancel"]) addEventListener(type, end, { signal: gesture.signal });
  });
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

function update(root, Plotly) {
  const { data, setStateValue, setTriggerValue } = root.latest;
  if (!root.view) {
    root.replaceChildren();
    root.view = new FigureView(root, Plotly);
    root.view.adjust = (spec) => {
      root.player?.adjust(spec);
      enlarge(spec);
    };
    followTheme(root.view);
    listenForPlacing(root);
  }
  const { view } = root;
  view.onPick = (picked) => {
    const state = { ...picked, ranges: view.zoom.ranges, view: data.view };
    if (!data.clicking) return setStateValue("picked", state);
    // The page keeps the click and marks it. Our own ring lasts only until its answer.
    if (picked.clicked !== null && picked.clicked !== root.told) setTriggerValue("clicked", picked.clicked);
    root.told = picked.clicked;
    setStateValue("picked", { ...state, clicked: null });
  };
  if (data.clicking && root.told != null && data.json !== root.glider.server.json) {
    view.picked.clicked = root.told = null;
  }
  const moved = root.viewName !== data.view;
  if (moved) {
    root.viewName = data.view;
    view.picked = structuredClone(data.picked);
    if (shared.zooms.get(data.key)?.view !== data.view) {
      shared.zooms.set(data.key, { view: data.view, ranges: {}, tool: data.placing ? false : null });
    }
    view.zoom = shared.zooms.get(data.key);
    const restored = restore(view, data);
    const unreported = Object.keys(view.zoom.ranges).length && !data.picked.ranges;
    if (restored || unreported) view.onPick(view.picked);
  }
  view.selectable = data.selectable;
  if (data.animation) {
    root.glider = view.onPaint = null;
    return animate(root, moved);
  }
  root.glider ??= new Glider(view, frames);
  root.glider.show(data.json, data.dial, moved);
}

function animate(root, moved) {
  const { data, setStateValue } = root.latest;
  const player = (root.player ??= new Player(root.view));
  player.onRest = (frame) => frame === root.latest.data.frame || setStateValue("frame", frame);
  if (moved || root.animation !== data.animation) {
    root.animation = data.animation;
    player.load(JSON.parse(data.animation), moved ? data.frame : undefined);
  }
}

export default function (component) {
  const { parentElement, data } = component;
  let root = parentElement.querySelector(".gda-figure");
  if (!root) {
    root = Object.assign(document.createElement("div"), { className: "gda-figure" });
    parentElement.append(root);
  }
  root.latest = component;
  root.style.height = data.height ? `calc(${data.height} * var(--gda-unit, 1px))` : "var(--gda-fill)";
  root.setAttribute("role", "figure");
  root.setAttribute("aria-label", data.title);
  Object.assign(root.dataset, { key: data.key, figure: data.name });
  loadPlotly(data.script).then(
    (Plotly) => update(root, Plotly),
    (error) => (root.textContent = error.message),
  );
  return () => setTimeout(() => root.isConnected || root.view?.close());
}
