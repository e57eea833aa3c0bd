// Draws beneath Plotly's marks, and finds what lies inside an outline.

import { element } from "./dom.js";
import { SYMBOLS } from "./spec.js";

const PLOTLY_SYMBOLS = { x: "cross", cross: "plus", "triangle-up": "triangle", "line-ns": "tick" };
const MOST_SPRITES = 2000;
const MOST_COLOURS = 64; // Of a trace that is drawn from sprites.
const DIMMED = 0.2; // As Plotly draws the points outside a selection.
const [shapes, sprites] = [{}, new Map()];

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

export function suitsSheet({ mode, meta, error_x, error_y }) {
  return mode === "markers" ? !error_x && !error_y : mode === "lines" && meta.glides;
}

// A marker, drawn once. Copying it takes a fraction of the time of drawing it again.
function sprite(symbol, colour, size, line = {}) {
  const key = `${symbol} ${colour} ${size} ${line.width} ${line.color} ${devicePixelRatio}`;
  if (sprites.has(key)) return sprites.get(key);
  if (sprites.size > MOST_SPRITES) sprites.clear();
  const side = 2 * Math.ceil((0.7 * size + (line.width ?? 0) / 2) * devicePixelRatio);
  const canvas = new OffscreenCanvas(side, side);
  mark(canvas.getContext("2d"), symbol, colour, size, line, side / 2, side / 2);
  return sprites.set(key, canvas.transferToImageBitmap()).get(key);
}

// The place is in the pixels of the device.
function mark(pen, symbol, colour, size, { width = 0, color: rim } = {}, across, down) {
  const [name, scale] = [symbol.replace(/-open$/, ""), size / 9];
  const shape = (shapes[name] ??= new Path2D(SYMBOLS[PLOTLY_SYMBOLS[name] ?? name]));
  pen.setTransform(scale * devicePixelRatio, 0, 0, scale * devicePixelRatio, across, down);
  if (name === symbol) Object.assign(pen, { fillStyle: colour }).fill(shape);
  if (width) Object.assign(pen, { strokeStyle: rim ?? colour, lineWidth: width / scale }).stroke(shape);
}

// A transparent canvas under Plotly's marks, for what must be drawn faster than Plotly can.
export class Sheet {
  constructor(plot) {
    this.plot = plot;
    this.canvas = element("canvas", { className: "gda-sheet" });
    plot.append(this.canvas);
  }

  // Takes traces of plain markers, or of strokes that are listed in `parts`. With a set of `lit`
  // ids, the points with other ids are dimmed.
  draw(traces, lit = null) {
    const { plot, canvas } = this;
    if (!traces.length && !canvas.width) return;
    const { width = 0, height = 0 } = (traces.length && plot._fullLayout) || {};
    const [across, down] = [width, height].map((length) => Math.round(length * devicePixelRatio));
    if (canvas.width !== across || canvas.height !== down) {
      Object.assign(canvas, { width: across, height: down });
      canvas.style.cssText = `width: ${width}px; height: ${height}px`;
    }
    const pen = canvas.getContext("2d");
    pen.reset();
    pen.scale(devicePixelRatio, devicePixelRatio);
    for (const trace of traces) {
      const [x, y] = [trace.xaxis, trace.yaxis].map((id) => axisOf(plot, id));
      if (!x || !y) continue;
      const [across, down] = [x, y].map((axis) => (value) => axis._offset + axis.c2p(value));
      pen.save();
      pen.beginPath();
      pen.rect(x._offset, y._offset, x._length, y._length);
      pen.clip();
      if (trace.parts) this.lines(pen, trace, across, down);
      if (trace.marker) this.markers(pen, trace, across, down, trace.customdata && lit);
      pen.restore();
    }
  }

  markers(pen, { x, y, customdata, marker: { color, opacity, size, symbol, line } }, across, down, lit) {
    const [ratio, repeats] = [devicePixelRatio, typeof color === "string" || new Set(color).size <= MOST_COLOURS];
    pen.globalAlpha = opacity;
    pen.resetTransform();
    for (let at = 0, image, half, colour, own; at < x.length; at++) {
      const [newColour, newSize] = [typeof color === "string" ? color : color[at], Math.round(2 * (size[at] ?? size)) / 2];
      if (!newSize) continue;
      if (lit) pen.globalAlpha = lit.has(customdata[at]) ? opacity : DIMMED * opacity;
      if (!repeats) {
        mark(pen, symbol, newColour, newSize, line, across(x[at]) * ratio, down(y[at]) * ratio);
        continue;
      }
      if (newColour !== colour || newSize !== own) {
        [colour, own] = [newColour, newSize];
        image = sprite(symbol, colour, own, line);
        half = image.width / 2;
      }
      pen.drawImage(image, Math.round(across(x[at]) * ratio - half), Math.round(down(y[at]) * ratio - half));
    }
  }

  lines(pen, { parts, line, fill, fillcolor, opacity = 1 }, across, down) {
    const path = new Path2D();
    for (const { x, y } of parts) x.forEach((value, at) => path[at ? "lineTo" : "moveTo"](across(value), down(y[at])));
    let area = path;
    if (fill === "tozeroy" && parts.length) {
      area = new Path2D(path);
      for (const foot of [parts.at(-1).x.at(-1), parts.at(-1).x[0]]) area.lineTo(across(foot), down(0));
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
