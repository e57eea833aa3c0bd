// Draws what plotly_renderer.py wrote, and keeps what the viewer did: zoom, legend, selection.

const WEBGL_FROM = 6000; // Points in a figure.
const RIMLESS_FROM = 1500; // From here, the markers' rims would make a slider lag.
const NARROWEST = { bare: 8, framed: 11.5 }; // Of a panel's drawing area, in units of the font size.
const TOOLS = [
  ["zoom", "Zoom", "zoombox"],
  ["pan", "Pan", "pan"],
  ["lasso", "Lasso Select", "lasso"],
  ["reset", "Reset view", "home"],
];
const SYMBOLS = {
  circle: "M4.5 0A4.5 4.5 0 1 1-4.5 0A4.5 4.5 0 1 1 4.5 0Z",
  square: "M-4-4H4V4H-4Z",
  diamond: "M0-5.5L5.5 0L0 5.5L-5.5 0Z",
  triangle: "M0-5L5.2 4H-5.2Z",
  cross: "M0-2L3-5L5-3L2 0L5 3L3 5L0 2L-3 5L-5 3L-2 0L-5-3L-3-5Z",
  plus: "M-1.5-5H1.5V-1.5H5V1.5H1.5V5H-1.5V1.5H-5V-1.5H-1.5Z",
  star: "M0-6L1.4-1.9H5.7L2.2.7L3.5 4.9L0 2.3L-3.5 4.9L-2.2.7L-5.7-1.9H-1.4Z",
};

let webgl;
function hasWebGL() {
  const options = { failIfMajorPerformanceCaveat: true };
  webgl ??= Boolean(document.createElement("canvas").getContext("webgl", options));
  return webgl;
}

// Reads the JSON, unpacking its arrays and filling in the theme's colours.
function parse(json, themeName) {
  const theme = JSON.parse(json).themes[themeName];
  const spec = JSON.parse(json, (key, value) => {
    if (typeof value?.floats === "string") {
      const { buffer } = Uint8Array.from(atob(value.floats), (letter) => letter.charCodeAt(0));
      return value.bits === 32 ? new Float32Array(buffer) : new Float64Array(buffer);
    }
    if (typeof value !== "string") return value;
    if (key === "colorscale") return theme[value].map((c, i, all) => [i / (all.length - 1), c]);
    return /colou?r$/.test(key) ? value.replace(/\{(\w+)\}/, (_, role) => theme[role]) : value;
  });
  return { ...spec, theme };
}

function wrap(text, letters) {
  const lines = [];
  for (const paragraph of text.split("<br>")) {
    lines.push("");
    for (const word of paragraph.split(" ")) {
      const last = lines.at(-1);
      if (last && last.length + word.length >= letters) lines.push(word);
      else lines[lines.length - 1] = last ? `${last} ${word}` : word;
    }
  }
  return lines;
}

// The figure's own columns if they fit; otherwise fewer, in rows as even as they can be.
function columnsFor({ panels, grid: [rows, columns], fontSize: em }, width) {
  const fitting = (narrowest) => {
    const needs = panels.map(({ bare, left }) => (bare ? narrowest : NARROWEST.framed + left));
    const average = needs.reduce((sum, need) => sum + need, 0) / needs.length;
    return Math.max(1, Math.floor(width / (average * em)));
  };
  if (!(fitting(NARROWEST.bare) < columns)) return columns;
  const most = fitting(NARROWEST.framed); // Once drawings must move, they may as well have room.
  if (rows > 1 && most > 1 && columns % most === 0) return most; // Its rows stay apart.
  return Math.ceil(panels.length / Math.ceil(panels.length / most));
}

// The panels' grid at this width, with its gaps and the least height that it needs, in pixels.
function planned(spec, width) {
  const { panels, fontSize: em } = spec;
  const columns = columnsFor(spec, width);
  const rows = Math.ceil(panels.length / columns);
  const bare = panels.every((panel) => panel.bare);
  const titles = panels.map((panel) => wrap(panel.title, width / columns / (0.56 * em)));
  const lines = Math.max(0, ...titles.map((title) => (title[0] ? title.length : 0)));
  const top = lines ? (1.3 * lines + 0.6) * em : 0.6 * em;
  const inner = panels.filter((panel, index) => index % columns && !panel.bare);
  const across = Math.max(1, ...inner.map((panel) => panel.left)) * em;
  const down = top + (bare ? 0.6 : 3.8) * em;
  const listed = Math.max(0, ...panels.map((panel) => panel.high)) * em;
  const drawn = Math.min(((bare ? 0.8 : 0.62) * width) / columns, 17 * em);
  const least = rows > spec.grid[0] ? rows * (Math.max(listed, drawn) + down) : 0;
  return { rows, columns, bare, titles, top, across, down, least };
}

// Places the panels and their titles. An axis leaves its label to a neighbour that has the same.
function arrange({ layout, panels, fontSize: em }, plan, width, height) {
  const { rows, columns, bare, titles, top, across, down } = plan;
  const cell = (index, count, gap) => {
    const share = Math.min(gap, 0.6 / count);
    const start = (index * (1 + share)) / count;
    return [start, Math.min(1, start + (1 + share) / count - share)];
  };
  const axis = (name, index) => layout[`${name}axis${index ? index + 1 : ""}`];
  const labels = panels.map((_, at) => ({ x: axis("x", at).title.text, y: axis("y", at).title.text }));
  panels.forEach((panel, index) => {
    const suffix = index ? index + 1 : "";
    const [x, y] = [axis("x", index), axis("y", index)];
    x.domain = cell(index % columns, columns, across / (width - across));
    y.domain = cell(rows - 1 - Math.floor(index / columns), rows, down / (height - down));
    if (labels[index + columns]?.x === x.title.text) x.title.text = "";
    if (index % columns && labels[index - 1].y === y.title.text) y.title.text = "";
    x.title.text = wrap(x.title.text, width / columns / (0.56 * em)).join("<br>");
    x.title.font = y.title.font = { size: em };
    if (!panel.title) return;
    // A title starts over the names of the y axis where they leave it too little room.
    const spare = (width - panel.left * em) / (0.56 * em) - Math.max(...titles[index].map((t) => t.length));
    layout.annotations.push({
      text: titles[index].join("<br>"),
      font: { weight: panel.bare ? 400 : 600 },
      showarrow: false,
      align: panel.bare ? "center" : "left",
      xshift: panel.bare || columns > 1 ? 0 : Math.min(0, spare * 0.56 * em),
      xref: `x${suffix} domain`, x: panel.bare ? 0.5 : 0, xanchor: panel.bare ? "center" : "left",
      yref: `y${suffix} domain`, y: 1, yanchor: "bottom",
    });
  });
  layout.margin = { l: 4, r: bare ? 4 : 14, t: top, b: 4 };
}

// Whether a point lies in the polygon with the corners `x` and `y`.
function inside({ x, y }, across, up) {
  let odd = false;
  for (let at = 0, before = x.length - 1; at < x.length; before = at++) {
    const crossing = x[at] + ((x[before] - x[at]) * (up - y[at])) / (y[before] - y[at]);
    if (y[at] > up !== y[before] > up && across < crossing) odd = !odd;
  }
  return odd;
}

// The strokes of a trace, which lie between its gaps.
function strokes({ x, y }) {
  const found = [];
  for (let start = 0, at = 0; at <= x.length; at++) {
    if (at < x.length && !Number.isNaN(x[at])) continue;
    if (at > start) found.push({ x: x.slice(start, at), y: y.slice(start, at) });
    start = at + 1;
  }
  return found;
}

// A transparent canvas under Plotly's marks, for what must be drawn faster than Plotly can.
class Sheet {
  constructor(plot) {
    this.plot = plot;
    this.canvas = Object.assign(document.createElement("canvas"), { className: "gda-sheet" });
    plot.append(this.canvas);
  }

  // Takes traces of plain markers, strokes or text, whose strokes are listed in `parts`.
  draw(traces) {
    const { plot, canvas } = this;
    canvas.width = traces.length && plot.clientWidth * devicePixelRatio;
    canvas.height = plot.clientHeight * devicePixelRatio;
    const pen = canvas.getContext("2d");
    pen.scale(devicePixelRatio, devicePixelRatio);
    for (const trace of traces) {
      const [x, y] = [trace.xaxis, trace.yaxis].map((id) => axisOf(plot, id));
      if (!x || !y) continue;
      const pixel = (of, at) => [x._offset + x.l2p(of.x[at]), y._offset + y.l2p(of.y[at])];
      pen.save();
      pen.beginPath();
      pen.rect(x._offset, y._offset, x._length, y._length);
      pen.clip();
      this[trace.mode](pen, trace, pixel);
      pen.restore();
    }
  }

  markers(pen, trace, pixel) {
    const { color, opacity, size, symbol } = trace.marker;
    const shape = new Path2D(SYMBOLS[symbol === "x" ? "cross" : symbol]);
    const [scale, base] = [size / 9, pen.getTransform()];
    Object.assign(pen, { fillStyle: color, globalAlpha: opacity });
    for (let at = 0; at < trace.x.length; at++) {
      pen.setTransform(base);
      pen.transform(scale, 0, 0, scale, ...pixel(trace, at));
      pen.fill(shape);
    }
  }

  lines(pen, { parts, line, fillcolor }, pixel) {
    const path = new Path2D();
    for (const part of parts) {
      path.moveTo(...pixel(part, 0));
      for (let at = 1; at < part.x.length; at++) path.lineTo(...pixel(part, at));
    }
    Object.assign(pen, { fillStyle: fillcolor, strokeStyle: line.color, lineWidth: line.width });
    pen.setLineDash(line.dash === "solid" ? [] : [5, 4]);
    if (fillcolor) pen.fill(path);
    if (line.width) pen.stroke(path);
  }

  text(pen, trace, pixel) {
    const { color, size, weight } = trace.textfont;
    const font = `${weight} ${size}px ${this.plot._fullLayout.font.family}`;
    Object.assign(pen, { font, fillStyle: color, textAlign: "center", textBaseline: "bottom" });
    trace.text.forEach((text, at) => pen.fillText(text, ...pixel(trace, at)));
  }
}

// Plotly's laid-out axis with an id such as "x2".
function axisOf(plot, id) {
  return plot._fullLayout?.[`${id[0]}axis${id.slice(1)}`];
}

// Lights up the smallest named outline under the pointer, with all that share its name.
function lightUpOutlines(plot) {
  const sheet = new Sheet(plot);
  const spread = (values) => Math.max(...values) - Math.min(...values);
  let lit = "";
  const light = ({ clientX, clientY, buttons } = {}) => {
    const box = plot.getBoundingClientRect();
    const named = (plot.data ?? []).filter((trace) => trace.fill && trace.meta?.names && !buttons);
    const hits = named.flatMap((trace, order) => {
      const [x, y] = [trace.xaxis, trace.yaxis].map((id) => axisOf(plot, id));
      const [across, down] = [clientX - box.x - x._offset, clientY - box.y - y._offset];
      if (!(across >= 0 && across <= x._length && down >= 0 && down <= y._length)) return [];
      const all = strokes(trace).map((part, at) => ({ ...part, name: trace.meta.names[at] }));
      const around = all.filter((part) => inside(part, x.p2d(across), y.p2d(down)));
      return around.map(({ x, y, name }) => ({ trace, order, all, name, size: spread(x) * spread(y) }));
    });
    const [hit] = hits.sort((a, b) => a.size - b.size);
    const now = hit ? `${hit.order} ${hit.name}` : "";
    if (now === lit) return;
    lit = now;
    const parts = hit?.all.filter(({ name }) => name === hit.name) ?? [];
    plot.dataset.lit = parts.length;
    if (!hit) return sheet.draw([]);
    const { line } = hit.trace;
    sheet.draw([{ ...hit.trace, parts, fillcolor: `${line.color}30`, line: { ...line, width: 3 } }]);
  };
  plot.addEventListener("pointermove", light);
  plot.addEventListener("pointerleave", () => light());
  plot.on("plotly_afterplot", () => light());
}

class FigureView {
  // `onPick` is given `picked` whenever the viewer changes it, or changes `zoom`.
  constructor(root, Plotly, onPick = () => {}) {
    Object.assign(this, { root, Plotly, onPick, theme: "light", selectable: false });
    this.picked = { clicked: null, lassoed: [], hidden: [] };
    this.zoom = { ranges: {}, tool: null };
    this.queue = Promise.resolve();
    this.legend = Object.assign(document.createElement("div"), { className: "gda-legend" });
    this.canvas = Object.assign(document.createElement("div"), { className: "gda-canvas" });
    this.toolbar = Object.assign(document.createElement("div"), { className: "gda-tools" });
    this.header = Object.assign(document.createElement("div"), { className: "gda-header" });
    this.header.append(this.legend, this.toolbar);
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
    this.pick({ clicked: null, lassoed: [] });
  }

  async paint() {
    this.waiting = false;
    if (!this.json || !this.canvas.clientWidth) return;
    const spec = parse(this.json, this.theme);
    this.adjust?.(spec);
    const { layout, theme, fontSize } = spec;
    this.drawLegend(spec);
    this.drawTools(spec);
    const width = this.canvas.clientWidth;
    const plan = planned(spec, width);
    const above = this.canvas.getBoundingClientRect().top - this.root.getBoundingClientRect().top;
    this.root.style.minHeight = plan.least ? `${Math.round(above + plan.least)}px` : "";
    this.root.dataset.columns = plan.columns;
    this.size = this.measure();
    const height = Math.max(this.canvas.clientHeight, 60);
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
      hoverlabel: { bgcolor: theme.paper, bordercolor: theme.faint, font, align: "left" },
      dragmode: this.tool,
      newselection: { line: { color: theme.ink } },
    });
    await this.Plotly.react(this.canvas, this.traces(spec), layout, {
      displayModeBar: false,
      scrollZoom: false,
      doubleClick: false,
      showTips: false,
      showAxisRangeEntryBoxes: false,
      typesetMath: false,
    });
    if (!this.listening) this.listen();
    this.root.dataset.theme = this.theme;
    this.root.dataset.paints = Number(this.root.dataset.paints) + 1;
  }

  // The traces that the legend leaves visible, with the selection marked.
  traces({ traces, legend, theme, panels }) {
    const { clicked, hidden } = this.picked;
    const shown = traces.filter(({ meta }) => !meta.keys.some((k) => hidden.includes(legend[k].id)));
    const markers = shown.filter((trace) => trace.mode === "markers");
    const count = markers.reduce((sum, trace) => sum + trace.x.length, 0);
    for (const { marker } of markers) {
      if (count >= RIMLESS_FROM && marker.line.color) marker.line.width = 0;
    }
    // WebGL has a cost for each trace, and a gallery has many small ones.
    const type = count >= WEBGL_FROM && panels.length <= 4 && hasWebGL() ? "scattergl" : "scatter";
    for (const trace of markers) trace.type = type;
    const lassoed = new Set(this.picked.lassoed);
    const selectable = shown.filter((trace) => trace.customdata);
    const anyLassoed = selectable.some((trace) => trace.customdata.some((id) => lassoed.has(id)));
    for (const trace of selectable) {
      const { customdata: ids, x, y, xaxis, yaxis } = trace;
      if (anyLassoed) trace.selectedpoints = [...ids.keys()].filter((i) => lassoed.has(ids[i]));
      const at = ids.indexOf(clicked);
      if (at < 0) continue;
      const size = (trace.marker.size[at] ?? trace.marker.size) + 11;
      const marker = { symbol: "circle-open", size, color: theme.ink, line: { width: 2 } };
      shown.push({ type, x: [x[at]], y: [y[at]], xaxis, yaxis, marker, hoverinfo: "skip" });
    }
    return shown;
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
    this.toolbar.classList.toggle("gda-quiet", !this.selectable);
    this.toolbar.style.cssText = `color: ${theme.neutral}; --gda-chosen: ${theme.accent}`;
    tools.forEach(([tool], at) => {
      if (tool !== "reset") this.toolbar.children[at].ariaPressed = tool === this.tool;
    });
  }

  toolButton(tool, title, icon) {
    const { width, height, path, transform } = this.Plotly.Icons[icon];
    const button = Object.assign(document.createElement("button"), { type: "button", title });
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
      this.legend.prepend(Object.assign(document.createElement("b"), { textContent: legendTitle }));
    }
    this.legend.children[focused]?.focus({ preventScroll: true });
  }

  button({ id, label, colour, symbol, filled, line }) {
    const button = Object.assign(document.createElement("button"), { type: "button" });
    const half = line ? 10 : 6;
    const dashes = line === "dashed" ? "5 3" : "none";
    button.innerHTML = `<svg width="${2 * half}" height="12" viewBox="${-half} -6 ${2 * half} 12"
      stroke="${colour}" fill="${filled ? colour : "none"}" aria-hidden="true">
      ${line ? `<path d="M-10 0H10" stroke-width="2" stroke-dasharray="${dashes}"/>` : ""}
      ${symbol ? `<path d="${SYMBOLS[symbol]}" stroke-width="${filled ? 0 : 1.4}"/>` : ""}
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

  listen() {
    this.listening = true;
    const { canvas } = this;
    lightUpOutlines(canvas);
    const ids = ({ points }) => points.map((point) => point.customdata).filter(Number.isInteger);
    canvas.on("plotly_relayout", (change) => {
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
    canvas.on("plotly_click", (event) => {
      const [clicked] = ids(event);
      if (this.selectable && clicked !== undefined) this.pick({ clicked, lassoed: [] });
    });
    canvas.on("plotly_selected", (event) => {
      if (event?.lassoPoints) this.pick({ clicked: null, lassoed: [...new Set(ids(event))] });
    });
  }
}
