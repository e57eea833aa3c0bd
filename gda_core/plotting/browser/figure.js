// Draws what plotly_renderer.py wrote, and keeps what the viewer did: zoom, legend, selection.

import { element, followPointer } from "./dom.js";
import { arrange, planned } from "./layout.js";
import { axisOf, inside, Sheet, suitsSheet } from "./sheet.js";
import { enlarge, parse, SYMBOLS, tinted } from "./spec.js";

const RASTER_FROM = 500; // Points in a figure. So many SVG elements slow down every frame of the page.
const TOOLS = [
  ["zoom", "Zoom", "zoombox"],
  ["pan", "Pan", "pan"],
  ["lasso", "Lasso Select", "lasso"],
  ["reset", "Reset view", "home"],
];

export class FigureView {
  // `onPick` is given `picked` whenever the viewer changes it, or changes `zoom`.
  constructor(root, Plotly, onPick = () => {}) {
    Object.assign(this, { root, Plotly, onPick, theme: "light", selectable: false, magnification: () => 1 });
    this.picked = { clicked: null, lassoed: [], lasso: null, hidden: [] };
    this.zoom = { ranges: {}, tool: null };
    this.queue = Promise.resolve();
    this.legend = element("div", { className: "gda-legend" });
    this.canvas = element("div", { className: "gda-canvas" });
    this.sheet = new Sheet(this.canvas);
    this.toolbar = element("div", { className: "gda-tools" });
    this.header = element("div", { className: "gda-header" }, this.legend, this.toolbar);
    root.classList.add("gda-figure");
    root.dataset.paints = 0;
    root.append(this.header, this.canvas);
    this.observer = new ResizeObserver(() => this.size !== this.measure() && this.redraw());
    this.observer.observe(this.canvas);
  }

  show(json) {
    this.json = json;
    this.redraw();
  }

  close() {
    this.json = null;
    this.observer.disconnect();
    this.Plotly.purge(this.canvas);
  }

  measure() {
    return `${this.canvas.clientWidth} ${this.canvas.clientHeight}`;
  }

  // Paints one at a time; requests that arrive meanwhile become one.
  redraw() {
    if (this.waiting) return;
    this.waiting = true;
    this.queue = this.queue.then(() => this.paint()).catch((error) => console.error(error));
  }

  pick(change) {
    Object.assign(this.picked, change);
    this.onPick(this.picked);
    setTimeout(() => this.redraw()); // After Plotly has finished with the gesture.
  }

  reset() {
    this.zoom.ranges = {};
    this.pick({ clicked: null, lassoed: [], lasso: null });
  }

  async paint() {
    this.waiting = false;
    if (!this.json || !this.canvas.clientWidth) return;
    const { json } = this;
    const spec = parse(json, this.theme);
    this.adjust?.(spec);
    this.magnified = this.magnification(); // Kept, since asking makes the browser compute styles.
    enlarge(spec, this.magnified);
    this.panels = spec.panels;
    const { layout, theme, fontSize } = spec;
    this.drawLegend(spec);
    this.drawTools(spec);
    this.canvas.classList.toggle("gda-brushed", spec.panels.some((panel) => panel.brush));
    const width = this.canvas.clientWidth;
    const plan = planned(spec, width, this.keepsGrid);
    const above = this.canvas.getBoundingClientRect().top - this.root.getBoundingClientRect().top;
    this.root.style.minHeight = plan.least ? `${Math.round(above + plan.least)}px` : "";
    this.root.dataset.columns = plan.columns;
    this.size = this.measure();
    const height = Math.max(this.canvas.clientHeight, 40);
    arrange(spec, plan, width, height);
    for (const [axis, range] of Object.entries(this.zoom.ranges)) {
      if (layout[axis]) Object.assign(layout[axis], { range: [...range], autorange: false });
    }
    const family = getComputedStyle(this.root).fontFamily;
    const font = { family, size: fontSize, color: theme.ink };
    Object.assign(layout, {
      width, height, font,
      showlegend: false,
      paper_bgcolor: "#00000000",
      plot_bgcolor: "#00000000",
      hovermode: "closest",
      hoverdistance: this.crowded ? 4 : 20, // Leaves room to click the outlines between the points.
      hoverlabel: { bgcolor: theme.paper, bordercolor: theme.faint, font, align: "left" },
      dragmode: this.tool,
      newselection: { line: { color: theme.ink } },
    });
    await this.Plotly.react(this.canvas, this.forPlotly(this.traces(spec), layout), layout, {
      displayModeBar: false,
      scrollZoom: false,
      doubleClick: false,
      showTips: false,
      showAxisRangeEntryBoxes: false,
      typesetMath: false,
    });
    if (!this.listening) this.listen();
    this.drawRaster();
    this.onPaint?.(json);
    this.root.dataset.theme = this.theme;
    this.root.dataset.paints = Number(this.root.dataset.paints) + 1;
  }

  // The traces that the legend leaves visible, with the selection marked.
  traces({ traces, legend, theme, panels }) {
    const { clicked, hidden, lasso } = this.picked;
    traces.forEach((trace, at) => (trace.uid = `${trace.meta.glides ? "glides" : "stays"}${at}`));
    const shown = traces.filter(({ meta }) => !meta.keys.some((k) => hidden.includes(legend[k].id)));
    const selectable = shown.filter((trace) => trace.customdata);
    if (lasso) {
      // The lasso is a region, so points that move enter it and leave it.
      const caught = ({ customdata, x, y }) => customdata.filter((_, at) => inside(lasso, x[at], y[at]));
      const axes = Object.fromEntries([..."xy"].map((n) => [`${n}axis`, n + (lasso.panel ? lasso.panel + 1 : "")]));
      this.picked.lassoed = selectable.filter(({ xaxis }) => xaxis === axes.xaxis).flatMap(caught);
      const [x, y] = [lasso.x, lasso.y].map((values) => [...values, values[0]]);
      const line = { color: theme.ink, width: 1, dash: "dot" };
      const shade = panels[lasso.panel]?.brush && { fill: "toself", fillcolor: `${theme.accent}22` };
      shown.push({ x, y, ...axes, ...shade, mode: "lines", line, hoverinfo: "skip" });
    }
    const lassoed = new Set(this.picked.lassoed);
    this.lit = selectable.some((trace) => trace.customdata.some((id) => lassoed.has(id))) ? lassoed : null;
    for (const trace of selectable) {
      const { customdata: ids, x, y, xaxis, yaxis } = trace;
      if (this.lit) trace.selectedpoints = [...ids.keys()].filter((i) => lassoed.has(ids[i]));
      const at = ids.indexOf(clicked);
      if (at < 0) continue;
      const size = (trace.marker.size[at] ?? trace.marker.size) + 11;
      const marker = { symbol: "circle-open", size, color: theme.ink, line: { width: 2 } };
      shown.push({ x: [x[at]], y: [y[at]], xaxis, yaxis, marker, hoverinfo: "skip" });
    }
    return shown;
  }

  // In a large figure, sheets draw the markers and all that glides. Plotly keeps their hover texts.
  forPlotly(traces, { coloraxis }) {
    const own = traces.filter((trace) => trace.meta && suitsSheet(trace));
    const count = own.reduce((sum, { marker, x }) => sum + (marker ? x.length : 0), 0);
    const needsPlotly = (trace) => trace.type === "heatmap" || (trace.meta?.glides && !own.includes(trace));
    const isDrawing = this.panels.some(({ bare }) => bare); // Its edges must lie under its nodes.
    this.isRaster = count >= RASTER_FROM && !isDrawing && !traces.some(needsPlotly);
    this.still = this.isRaster ? own.filter(({ meta }) => !meta.glides).map((trace) => tinted(trace, coloraxis)) : [];
    this.sheet.canvas.style.zIndex = own[0]?.meta.glides ? -1 : -3; // Over or under what glides.
    if (!this.isRaster) return traces;
    const unseen = ({ marker }) => (marker ? { marker: { ...marker, maxdisplayed: 1 } } : { mode: "none" });
    return traces.map((trace) => (own.includes(trace) ? { ...trace, ...unseen(trace), uid: `raster${trace.uid}` } : trace));
  }

  drawRaster() {
    this.sheet.draw(this.still, this.lit);
  }

  // On a touch screen, a drag scrolls the page until a tool is chosen.
  get tool() {
    return this.zoom.tool ?? (matchMedia("(pointer: coarse)").matches ? false : "zoom");
  }

  // They stand beside the legend, where they cover nothing. Mere drawings go without.
  drawTools({ panels, theme }) {
    const wanted = this.selectable || panels.some((panel) => !panel.bare);
    const tools = TOOLS.filter(([tool]) => wanted && (tool !== "lasso" || this.selectable));
    if (tools.length !== this.toolbar.children.length) {
      this.toolbar.replaceChildren(...tools.map((tool) => this.toolButton(...tool)));
    }
    this.toolbar.classList.toggle("gda-shy", !this.selectable);
    this.toolbar.style.cssText = `color: ${theme.neutral}; --gda-chosen: ${theme.accent}`;
    tools.forEach(([tool], at) => {
      if (tool !== "reset") this.toolbar.children[at].ariaPressed = tool === this.tool;
    });
  }

  toolButton(tool, title, icon) {
    const { width, height, path, transform } = this.Plotly.Icons[icon];
    const button = element("button", { type: "button", title });
    button.dataset.title = button.ariaLabel = title;
    button.innerHTML = `<svg viewBox="0 0 ${width} ${height}" aria-hidden="true">
      <path d="${path}" transform="${transform}"/></svg>`;
    button.onclick = () => {
      if (tool === "reset") return this.reset();
      this.zoom.tool = tool === this.zoom.tool ? null : tool;
      this.redraw();
    };
    return button;
  }

  drawLegend({ legend, legendTitle, fontSize }) {
    const signature = JSON.stringify([legend, legendTitle, fontSize, this.picked.hidden]);
    if (signature === this.signature) return;
    this.signature = signature;
    this.legend.style.fontSize = `${fontSize}px`;
    const focused = [...this.legend.children].indexOf(document.activeElement);
    this.legend.replaceChildren(...legend.map((key) => this.button(key)));
    if (legendTitle) {
      this.legend.prepend(element("b", { textContent: legendTitle }));
    }
    this.legend.children[focused]?.focus({ preventScroll: true });
  }

  button({ id, label, colour, symbol, filled, line }) {
    const button = element("button", { type: "button" });
    const half = line ? 10 : 6;
    const dashes = line === "dashed" ? "5 3" : "none";
    button.innerHTML = `<svg width="${2 * half}" height="12" viewBox="${-half} -6 ${2 * half} 12"
      stroke="${colour}" fill="${filled ? colour : "none"}" aria-hidden="true">
      ${line ? `<path d="M-10 0H10" stroke-width="2" stroke-dasharray="${dashes}"/>` : ""}
      ${symbol ? `<path d="${SYMBOLS[symbol]}" stroke-width="${filled && symbol !== "tick" ? 0 : 1.4}"/>` : ""}
      </svg><span></span>`;
    button.lastChild.textContent = label;
    button.title = `Show or hide ${label}`;
    button.setAttribute("aria-pressed", !this.picked.hidden.includes(id));
    button.onclick = () => {
      const { hidden } = this.picked;
      this.pick({ hidden: hidden.includes(id) ? hidden.filter((o) => o !== id) : [...hidden, id] });
    };
    return button;
  }

  axes(panel) {
    return [..."xy"].map((name) => axisOf(this.canvas, name + (panel ? panel + 1 : "")));
  }

  // Where a pointer is in a panel's coordinates, and whether that is inside the panel.
  place({ clientX, clientY }, panel = 0) {
    const box = this.canvas.getBoundingClientRect();
    const [x, y] = this.axes(panel);
    if (!x) return { within: false };
    const [across, down] = [clientX - box.x - x._offset, clientY - box.y - y._offset];
    const [left, top] = [Math.max(0, Math.min(across, x._length)), Math.max(0, Math.min(down, y._length))];
    return { x: x.p2d(left), y: y.p2d(top), within: left === across && top === down };
  }

  // A drag in a panel with a brush is a lasso around a range of x. A click there ends it.
  brush(start) {
    const panel = this.panels.findIndex(({ brush }, at) => brush && this.place(start, at).within);
    if (panel < 0 || start.button || this.zoom.tool) return;
    start.preventDefault();
    const [from, [low, high]] = [this.place(start, panel).x, this.axes(panel)[1].range];
    const brushed = (event) => {
      const to = this.place(event, panel).x;
      return { clicked: null, lassoed: [], lasso: { panel, x: [from, to, to, from], y: [low, low, high, high] } };
    };
    followPointer(start, {
      move: (event) => {
        Object.assign(this.picked, brushed(event));
        this.redraw();
      },
      end: (event, { dragged, cancelled }) => this.pick(dragged && !cancelled ? brushed(event) : { lassoed: [], lasso: null }),
    });
  }

  listen() {
    this.listening = true;
    const { canvas } = this;
    canvas.addEventListener("pointerdown", (event) => this.brush(event), { capture: true });
    const follow = () => {
      this.drawRaster();
      this.onPlot?.();
    };
    canvas.on("plotly_relayouting", follow);
    canvas.on("plotly_hover", ({ points }) => (this.hovered = points.map((point) => point.customdata).find(Number.isInteger)));
    canvas.on("plotly_unhover", () => (this.hovered = undefined));
    canvas.on("plotly_relayout", (change) => {
      follow();
      if (!Object.keys(change).some((name) => name.includes(".range"))) return;
      for (const [name, axis] of Object.entries(canvas.layout)) {
        if (/^[xy]axis/.test(name) && axis.autorange !== true && axis.range) {
          this.zoom.ranges[name] = [...axis.range];
        }
      }
      this.onPick(this.picked);
    });
    canvas.on("plotly_doubleclick", () => this.reset());
    canvas.on("plotly_deselect", () => this.reset());
    canvas.on("plotly_click", ({ points }) => {
      const clicked = points.map((point) => point.customdata).find(Number.isInteger);
      if (!this.clickable || clicked === undefined) return;
      this.pick({ clicked, lassoed: [], lasso: null });
    });
    canvas.on("plotly_selected", (event) => {
      if (!event?.lassoPoints) return;
      const suffix = Object.keys(event.lassoPoints)[0].slice(1);
      const [x, y] = [..."xy"].map((name) => [...event.lassoPoints[name + suffix]]);
      this.pick({ clicked: null, lassoed: [], lasso: { panel: (Number(suffix) || 1) - 1, x, y } });
    });
  }
}
