// Draws beneath Plotly's marks, and finds what lies inside an outline.

import { element } from "./dom.js";
import { SYMBOLS } from "./spec.js";

const PLOTLY_SYMBOLS = { x: "cross", cross: "plus", "triangle-up": "triangle", "line-ns": "tick" };

// Whether a point lies in the polygon with the corners `x` and `y`.
export function inside({ x, y }, across, up) {
  let odd = false;
  for (let at = 0, before = x.length - 1; at < x.length; before = at++) {
    const crossing = x[at] + ((x[before] - x[at]) * (up - y[at])) / (y[before] - y[at]);
    if (y[at] > up !== y[before] > up && across < crossing) odd = !odd;
  }
  return odd;
}

// The strokes of a trace, which lie between its gaps.
export function strokes({ x, y }) {
  const found = [];
  for (let start = 0, at = 0; at <= x.length; at++) {
    if (at < x.length && !Number.isNaN(x[at])) continue;
    if (at > start) found.push({ x: x.slice(start, at), y: y.slice(start, at) });
    start = at + 1;
  }
  return found;
}

// A transparent canvas under Plotly's marks, for what must be drawn faster than Plotly can.
export class Sheet {
  constructor(plot) {
    this.plot = plot;
    this.canvas = element("canvas", { className: "gda-sheet" });
    plot.append(this.canvas);
  }

  // Takes traces of plain markers or strokes, whose strokes are listed in `parts`.
  draw(traces) {
    const { plot, canvas } = this;
    const { width = 0, height = 0 } = (traces.length && plot._fullLayout) || {};
    const [across, down] = [width, height].map((length) => Math.round(length * devicePixelRatio));
    if (canvas.width !== across || canvas.height !== down) Object.assign(canvas, { width: across, height: down });
    canvas.style.cssText = `width: ${width}px; height: ${height}px`;
    const pen = canvas.getContext("2d");
    pen.reset();
    pen.scale(devicePixelRatio, devicePixelRatio);
    for (const trace of traces) {
      const [x, y] = [trace.xaxis, trace.yaxis].map((id) => axisOf(plot, id));
      if (!x || !y) continue;
      const pixel = (of, at) => [x._offset + x.l2p(of.x[at]), y._offset + y.l2p(of.y[at])];
      pen.save();
      pen.beginPath();
      pen.rect(x._offset, y._offset, x._length, y._length);
      pen.clip();
      if (trace.parts) this.lines(pen, trace, pixel);
      if (trace.marker) this.markers(pen, trace, pixel);
      pen.restore();
    }
  }

  markers(pen, trace, pixel) {
    const { color, opacity, size, symbol, line } = trace.marker;
    const name = symbol.replace(/-open$/, "");
    const shape = new Path2D(SYMBOLS[PLOTLY_SYMBOLS[name] ?? name]);
    pen.globalAlpha = opacity;
    for (let at = 0, last; at < trace.x.length; at++) {
      const [scale, [across, down]] = [(size[at] ?? size) / 9, pixel(trace, at)];
      const colour = typeof color === "string" ? color : color[at];
      if (colour !== last) pen.fillStyle = pen.strokeStyle = last = colour;
      pen.setTransform(...[scale, 0, 0, scale, across, down].map((value) => value * devicePixelRatio));
      if (name === symbol) {
        pen.fill(shape);
      } else {
        pen.lineWidth = line.width / scale;
        pen.stroke(shape);
      }
    }
  }

  lines(pen, { parts, line, fill, fillcolor, opacity = 1 }, pixel) {
    const [path, area] = [new Path2D(), new Path2D()];
    for (const part of parts) {
      const one = new Path2D();
      for (let at = 0; at < part.x.length; at++) one.lineTo(...pixel(part, at));
      path.addPath(one);
      const feet = { x: [part.x.at(-1), part.x[0]], y: [0, 0] };
      if (fill === "tozeroy") for (const at of [0, 1]) one.lineTo(...pixel(feet, at));
      area.addPath(one);
    }
    Object.assign(pen, { fillStyle: fillcolor, strokeStyle: line.color, lineWidth: line.width, globalAlpha: opacity });
    pen.setLineDash(line.dash === "5px,4px" ? [5, 4] : []);
    if (fill) pen.fill(area);
    if (line.width) pen.stroke(path);
  }
}

// Plotly's laid-out axis with an id such as "x2".
export function axisOf(plot, id) {
  return plot._fullLayout?.[`${id[0]}axis${id.slice(1)}`];
}
