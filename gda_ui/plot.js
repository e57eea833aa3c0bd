// Mounts a FigureView (plotly_view.js, which plot.py puts before this file) in a Streamlit page.

// Shared by all plots of the page, and kept while the user moves between pages.
const shared = (window.gdaPlots ??= { loading: null, zooms: new Map() });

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

function update(root, Plotly) {
  const { data, setStateValue } = root.latest;
  if (!root.view) {
    root.replaceChildren();
    root.view = new FigureView(root, Plotly);
    followTheme(root.view);
  }
  const { view } = root;
  view.onPick = (picked) => setStateValue("picked", { ...picked, view: data.view });
  const moved = root.viewName !== data.view;
  if (moved) {
    root.viewName = data.view;
    view.picked = structuredClone(data.picked);
    if (shared.zooms.get(data.key)?.view !== data.view) {
      shared.zooms.set(data.key, { view: data.view, ranges: {}, tool: null });
    }
    view.zoom = shared.zooms.get(data.key);
  }
  if (view.selectable !== data.selectable) view.tools = null;
  view.selectable = data.selectable;
  if (moved || view.json !== data.json) view.show(data.json);
}

export default function (component) {
  const { parentElement, data } = component;
  let root = parentElement.querySelector(".gda-figure");
  if (!root) {
    root = Object.assign(document.createElement("div"), { className: "gda-figure" });
    parentElement.append(root);
  }
  root.latest = component;
  root.style.height = `${data.height}px`;
  root.setAttribute("role", "figure");
  root.setAttribute("aria-label", data.title);
  Object.assign(root.dataset, { key: data.key, figure: data.name });
  loadPlotly(data.script).then(
    (Plotly) => update(root, Plotly),
    (error) => (root.textContent = error.message),
  );
  return () => setTimeout(() => root.isConnected || root.view?.close());
}
