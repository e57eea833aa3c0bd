// Moves a figure smoothly from one frame to the next.
//
// Plotly paints whole frames, at rest. While the gliding layers are anywhere else, Plotly's are
// hidden and a Sheet draws them, which takes a few milliseconds. In a large figure it always does.
// A figure without gliding layers can glide as a whole, by one Plotly paint after another.

import { prefersStillness } from "./dom.js";
import { blend, route } from "./route.js";
import { Sheet, strokes } from "./sheet.js";
import { enlarge, parse, tinted, unpacked } from "./spec.js";

export const GLIDE_MS = 200;
const REST_MS = 120; // A paint would hold up a frame that follows sooner.

// A figure's gliding traces. `print` is equal for two figures in which they lie alike.
function gliding(json, view) {
  const { traces, layout, legend, themes, fontSize } = JSON.parse(json);
  const own = traces.filter((trace) => trace.meta.glides);
  const print = own.map(({ xaxis, x, y }) => xaxis + x.floats + y.floats).join();
  const coloraxis = unpacked(layout.coloraxis, themes[view.theme]);
  const spec = { traces: unpacked(own, themes[view.theme]).map((trace) => tinted(trace, coloraxis)), fontSize };
  enlarge(spec, view.magnified ?? view.magnification());
  for (const trace of spec.traces) {
    trace.keys = trace.meta.keys.map((key) => legend[key].id);
    if (trace.mode.includes("lines")) trace.parts = strokes(trace);
  }
  return { json, traces: spec.traces, print };
}

export class Glider {
  // `onDraw` is given the visible gliding traces, wherever they are, and returns any to draw over them.
  constructor(view, onDraw = () => []) {
    Object.assign(this, { view, onDraw, sheet: new Sheet(view.canvas), now: [], goal: null });
    view.adjust = (spec) => this.blendInto(spec);
    view.onPlot = () => this.draw();
    view.onPaint = (json) => {
      this.painted = json;
      this.draw();
    };
  }

  // A `length` of 0 ms jumps. With `everything`, a figure without gliding layers glides too.
  show(json, { partial = false, length = GLIDE_MS, everything = false } = {}) {
    const [before, goal] = [this.whole, gliding(json, this.view)];
    if (partial) goal.traces.push(...before.traces.filter(({ xaxis }) => xaxis !== "x"));
    else this.whole = goal;
    const moves = length && this.painted && goal.print !== this.goal.print && !prefersStillness();
    this.goal = goal;
    clearTimeout(this.timer);
    if (moves && goal.traces.length) {
      const running = this.glide;
      // It starts one frame in, so that the first picture already shows movement.
      this.glide = { way: route(this.now, goal.traces), since: performance.now() - 16, length };
      if (!running) requestAnimationFrame(() => this.step());
    } else if (!this.glide || !length) {
      const blends = everything && length && before && !goal.traces.length && !prefersStillness();
      this.blending = blends ? { from: before.json, since: performance.now(), length } : null;
      Object.assign(this, { now: goal.traces, glide: null });
      this.rest();
    }
  }

  // Draws these traces at once, and until the next frame.
  hold(traces) {
    clearTimeout(this.timer);
    Object.assign(this, { now: traces, goal: { traces }, glide: null });
    this.draw();
  }

  step() {
    if (!this.glide) return;
    const { way, since, length } = this.glide;
    const share = Math.min((performance.now() - since) / length, 1);
    this.now = way(1 - (1 - share) ** 3);
    this.draw();
    // On a slow machine, frames back to back would keep timers and the server's answers waiting.
    if (share < 1) return void setTimeout(() => requestAnimationFrame(() => this.step()));
    this.glide = null;
    this.timer = setTimeout(() => this.rest(), REST_MS);
  }

  // Hands a whole frame to Plotly.
  rest() {
    if (this.goal === this.whole && this.view.json !== this.goal.json) this.view.show(this.goal.json);
    this.draw();
  }

  draw() {
    if (!this.painted) return;
    const { picked, canvas, isRaster, lit } = this.view;
    const away = Boolean(this.glide) || this.goal.json !== this.painted;
    const shown = this.now.filter(({ keys }) => !keys.some((key) => picked.hidden.includes(key)));
    canvas.classList.toggle("gda-gliding", away && this.now.length > 0);
    this.sheet.draw([...(away || isRaster ? shown : []), ...this.onDraw(shown)], lit);
  }

  refresh() {
    if (!this.glide) this.draw(); // A glide draws in every frame.
  }

  // Called by the view before each paint.
  blendInto(spec) {
    if (!this.blending) return;
    const { from, since, length } = this.blending;
    const share = (performance.now() - since) / length;
    if (share >= 1) return void (this.blending = null);
    blend(parse(from, this.view.theme), spec, length > 500 ? share * share * (3 - 2 * share) : share);
    requestAnimationFrame(() => this.view.redraw());
  }
}
