// Draws beneath Plotly's marks, and finds what lies inside an outline.

import { element } from "./dom.js";
import { SYMBOLS } from "./spec.js";

const PLOTLY_SYMBOLS = { x: "cross", cross: "plus", "triangle-up": "triangle", "line-ns": "tick" };
const MOST_SPRITES = 500;
const MOST_LOOKS = 12; // Of a trace that is drawn from sprites.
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

// A marker, drawn once. Copying it takes a fraction of the time of drawing it again.
function sprite(symbol, colour, size, width) {
  const key = `${symbol} ${colour} ${size} ${width} ${devicePixelRatio}`;
  if (sprites.has(key)) return sprites.get(key);
  if (sprites.size > MOST_SPRITES) sprites.clear();
  const side = 2 * Math.ceil((0.75 * size + width) * devicePixelRatio + 1);
  const canvas = new OffscreenCanvas(side, side);
  mark(canvas.getContext("2d"), symbol, colour, size, width, side / 2, side / 2);
  return sprites.set(key, canvas.transferToImageBitmap()).get(key);
}

// The place is in the pixels of the device.
function mark(pen, symbol, colour, size, width, across, down) {
  const [name, scale] = [symbol.replace(/-open$/, ""), size / 9];
  const shape = (shapes[name] ??= new Path2D(SYMBOLS[PLOTLY_SYMBOLS[name] ?? name]));
  pen.setTransform(scale * devicePixelRatio, 0, 0, scale * devicePixelRatio, across, down);
  if (name === symbol) Object.assign(pen, { fillStyle: colour }).fill(shape);
  else Object.assign(pen, { strokeStyle: colour, lineWidth: width / scale }).stroke(shape);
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
    const count = (values) => (typeof values === "object" ? new Set(values).size : 1);
    const [isPlain, width] = [count(color) * count(size) <= MOST_LOOKS, line?.width ?? 0];
    const ratio = devicePixelRatio;
    pen.globalAlpha = opacity;
    pen.resetTransform();
    for (let at = 0, image, look = []; at < trace.x.length; at++) {
      const [colour, own] = [typeof color === "string" ? color : color[at], size[at] ?? size];
      const place = pixel(trace, at);
      const [across, down] = [place[0] * ratio, place[1] * ratio];
      if (!isPlain) {
        mark(pen, symbol, colour, own, width, across, down);
        continue;
      }
      if (colour !== look[0] || own !== look[1]) [image, look] = [sprite(symbol, colour, own, width), [colour, own]];
      pen.drawImage(image, Math.round(across - image.width / 2), Math.round(down - image.height / 2));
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
