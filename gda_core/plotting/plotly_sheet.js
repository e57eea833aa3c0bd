// Draws beneath Plotly's marks, and finds what lies inside an outline.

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
