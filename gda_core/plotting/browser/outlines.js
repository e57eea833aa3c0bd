// The tags of a figure's outlines, and the gestures that edit the outlines of its first panel.

import { element, followPointer } from "./dom.js";
import { centreOf } from "./route.js";
import { axisOf, inside } from "./sheet.js";

const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };
const GROWTH = { "+": 1.2, "=": 1.2, "-": 1 / 1.2 };
const KEY_STEP = 0.02; // Of the axis.
const TAG_PX = [36, 19];
const KEYS_REST_MS = 300;
const HINT = "Drag it, or use the arrow keys. + and − resize it.";

function area({ x, y }) {
  return (Math.max(...x) - Math.min(...x)) * (Math.max(...y) - Math.min(...y));
}

// The traces with one outline, and the points that follow it, scaled about its centre and moved.
function transformed(traces, { id, centre }, { shift, factor }) {
  const moved = (marks, follows) => {
    const [x, y] = [marks.x, marks.y].map((values, axis) =>
      values.map((value, at) => (follows(at) ? centre[axis] + factor * (value - centre[axis]) + shift[axis] : value)));
    return { x, y };
  };
  return traces.map((trace) => {
    const { ids, follows } = trace.meta;
    if (follows) return { ...trace, ...moved(trace, (at) => follows[at] === id) };
    if (!ids?.includes(id)) return trace;
    return { ...trace, parts: trace.parts.map((part, at) => (ids[at] === id ? moved(part, () => true) : part)) };
  });
}

export class Outlines {
  // `report` is given each gesture: select, move or scale. `onRest` is called when one has ended.
  constructor(view, glider, report, onRest) {
    Object.assign(this, { view, glider, report, onRest, shapes: [], tags: new Map() });
    Object.assign(this, { editable: false, selected: null, lit: null, edit: null, picking: null });
    this.grip = element("i", { className: "gda-grip", title: "Drag to resize", hidden: true });
    this.cursor = element("button", { className: "gda-cursor", ariaLabel: "The place: arrow keys, then Enter", hidden: true });
    this.layer = element("div", { className: "gda-tags" }, this.grip, this.cursor);
    const { canvas } = view;
    canvas.append(this.layer);
    canvas.addEventListener("pointerdown", (event) => this.press(event), { capture: true });
    canvas.addEventListener("pointermove", (event) => event.buttons || this.light(this.under(event)));
    canvas.addEventListener("pointerleave", () => this.light(null));
    this.cursor.onkeydown = (event) => this.steerCursor(event);
  }

  // Called with the gliding traces whenever they have moved. Returns the outlines to draw heavier.
  draw(traces) {
    this.shapes = traces.flatMap((trace, order) => (trace.meta.names ?? []).map((name, at) => {
      const id = trace.meta.ids?.[at];
      return { id, key: id ?? `${order} ${at}`, name, title: trace.meta.titles?.[at], trace, part: trace.parts[at] };
    }));
    const keys = new Set(this.shapes.map(({ key }) => key));
    for (const [key, tag] of [...this.tags].filter(([key]) => !keys.has(key))) {
      if (tag === document.activeElement) this.view.root.focus({ preventScroll: true }); // Keeps the shortcuts.
      tag.remove();
      this.tags.delete(key);
    }
    const taken = [];
    for (const shape of this.shapes) this.drawTag(shape, taken);
    return this.emphasised();
  }

  drawTag({ id, key, name, title, trace, part }, taken) {
    if (!this.tags.has(key)) {
      const made = element("button", { className: "gda-tag", type: "button" });
      made.onclick = ({ detail }) => detail || this.choose(id); // Without a detail, it was a key.
      made.onkeydown = (event) => this.steer(event, id);
      this.tags.set(key, this.layer.appendChild(made));
    }
    const tag = this.tags.get(key);
    const [disabled, label] = [!this.editable || id === undefined, title ?? name];
    if (tag.ariaLabel !== label || tag.disabled !== disabled || tag.textContent !== name) {
      Object.assign(tag, { textContent: name, ariaLabel: label, disabled, title: disabled ? label : `${label}\n${HINT}` });
    }
    tag.style.color = trace.line.color;
    this.put(tag, trace, ...this.freeCorner(trace, part, taken));
  }

  // The highest corner of an outline where its tag covers no other, or else the highest.
  freeCorner(trace, { x, y }, taken) {
    const [wide, high] = TAG_PX.map((length) => length * this.view.magnified);
    const [across, down] = [trace.xaxis, trace.yaxis].map((id) => this.toPixel(id));
    let [highest, free] = [0, -1];
    for (let at = 0; at < y.length; at++) {
      if (y[at] > y[highest]) highest = at;
      if (y[at] <= y[free]) continue;
      const [left, top] = [across(x[at]), down(y[at])];
      if (taken.every((other) => Math.abs(other[0] - left) >= wide || Math.abs(other[1] - top) >= high)) free = at;
    }
    const at = free < 0 ? highest : free;
    taken.push([across(x[at]), down(y[at])]);
    return [x[at], y[at]];
  }

  // Marks the selected outline, and returns it with the one under the pointer.
  emphasised() {
    const chosen = this.shapes.find(({ id }) => id === this.selected);
    for (const [key, tag] of this.tags) tag.ariaPressed = key === this.selected;
    this.grip.hidden = !chosen || !this.editable;
    if (!this.grip.hidden) this.drawGrip(chosen);
    return this.shapes.filter((shape) => shape === chosen || shape.key === this.lit).map(({ trace, part }) => (
      { ...trace, parts: [part], fillcolor: `${trace.line.color}1c`, line: { ...trace.line, width: 3 } }));
  }

  drawGrip({ trace, part }) {
    const corner = part.x.indexOf(Math.max(...part.x));
    this.grip.style.color = trace.line.color;
    this.put(this.grip, trace, part.x[corner], part.y[corner]);
  }

  // From a value on an axis to its pixel, or to the edge that is nearest to it.
  toPixel(id) {
    const axis = axisOf(this.view.canvas, id);
    return (value) => (axis ? axis._offset + Math.max(0, Math.min(axis.l2p(value), axis._length)) : 0);
  }

  put(mark, { xaxis, yaxis }, x, y) {
    const pixels = [this.toPixel(xaxis)(x), this.toPixel(yaxis)(y)];
    mark.style.translate = `calc(${pixels[0].toFixed(1)}px - 50%) calc(${pixels[1].toFixed(1)}px - 50%)`;
  }

  // The outline whose tag or grip is under a pointer, or else the selected or the smallest one there.
  under(event) {
    const own = this.shapes.filter(({ id }) => id !== undefined);
    if (event.target === this.grip) return own.find(({ id }) => id === this.selected);
    const { x, y, within } = this.view.place(event);
    const around = own.filter(({ part }) => within && inside(part, x, y)).sort((a, b) => area(a.part) - area(b.part));
    const held = !this.picking && around.find(({ id }) => id === this.selected);
    return own.find(({ key }) => this.tags.get(key) === event.target) ?? (held || around[0]);
  }

  light(shape) {
    const key = this.view.zoom.tool ? null : (shape?.key ?? null);
    if (key === this.lit) return;
    this.lit = key;
    this.view.canvas.classList.toggle("gda-grabbing", this.editable && key !== null);
    this.glider.refresh();
  }

  press(start) {
    if (!this.editable || start.button || this.edit) return;
    const onHandle = this.layer.contains(start.target);
    const [shape, from, point] = [this.under(start), this.view.place(start), this.view.hovered];
    if (!onHandle && !from.within) return;
    // A finger elsewhere scrolls the page, and a chosen tool keeps its own drag.
    const grabs = shape && !this.picking && (onHandle || (start.pointerType !== "touch" && !this.view.zoom.tool));
    if (grabs || this.picking) start.preventDefault(); // So Plotly hears nothing of it.
    if (grabs) this.begin(shape);
    followPointer(start, {
      move: (event) => grabs && this.drag(from, this.view.place(event), start.target === this.grip),
      end: (event, { dragged, cancelled }) => {
        if (grabs) this.finish(dragged && !cancelled);
        if (dragged || cancelled) return;
        const clicked = this.view.hovered ?? point; // After a quick move, Plotly's hover lags behind the press.
        if (this.picking?.kind === "place") this.picked(from.x, from.y);
        else if (onHandle || this.picking || clicked === undefined) this.choose(shape?.id ?? null);
        else if (grabs) this.view.pick({ clicked, lassoed: [], lasso: null });
      },
    });
  }

  choose(id) {
    if (this.picking) return void (id === null || id === this.selected || this.picked(id));
    this.focus(id);
    if (id === this.selected) return;
    this.selected = id;
    this.glider.refresh();
    this.report("select", id);
  }

  // The keys then act on that outline. Only the keyboard's own focus gets a ring.
  focus(id) {
    const tag = this.tags.get(id);
    if (tag !== document.activeElement) tag?.focus({ preventScroll: true, focusVisible: false });
  }

  begin({ id, part }) {
    const corners = { x: part.x.slice(1), y: part.y.slice(1) }; // The first is also the last.
    this.edit = { id, centre: centreOf(corners), traces: this.glider.now, shift: [0, 0], factor: 1 };
  }

  drag(from, to, resizes) {
    const [across] = this.edit.centre;
    if (resizes) this.preview({ factor: Math.max(0.1, Math.min((to.x - across) / (from.x - across), 10)) });
    else this.preview({ shift: [to.x - from.x, to.y - from.y] });
  }

  preview(change) {
    const edit = Object.assign(this.edit, change);
    this.selected = edit.id;
    this.glider.hold(transformed(edit.traces, edit, edit));
  }

  finish(kept) {
    const { id, centre, shift, factor } = this.edit;
    this.edit = null;
    if (kept && shift.some(Boolean)) this.report("move", id, centre[0] + shift[0], centre[1] + shift[1]);
    if (kept && factor !== 1) this.report("scale", id, factor);
    if (kept) this.focus(id);
    this.onRest();
  }

  keyStep({ key, shiftKey }) {
    const lengths = this.view.axes(0).map(({ range: [low, high] }) => (high - low) * KEY_STEP * (shiftKey ? 4 : 1));
    return lengths.map((length, axis) => length * (ARROWS[key]?.[axis] ?? 0));
  }

  // Key presses add up to one edit, which is reported when they pause.
  steer(event, id) {
    if (!(event.key in ARROWS || event.key in GROWTH) || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    if (this.edit && this.edit.id !== id) return;
    if (!this.edit) this.begin(this.shapes.find((shape) => shape.id === id));
    const shift = this.keyStep(event).map((step, axis) => step + this.edit.shift[axis]);
    this.preview({ shift, factor: this.edit.factor * (GROWTH[event.key] ?? 1) });
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.edit && this.finish(true), KEYS_REST_MS);
  }

  // Waits for the viewer to pick an "outline" or a "place", and gives it to `then`. No kind cancels.
  pick(kind, then) {
    this.picking = kind ? { kind, then } : null;
    this.view.canvas.classList.toggle("gda-picking", Boolean(kind));
    this.cursor.hidden = kind !== "place";
    if (this.cursor.hidden) return;
    this.picking.place = this.view.axes(0).map(({ range: [low, high] }) => (low + high) / 2);
    this.put(this.cursor, { xaxis: "x", yaxis: "y" }, ...this.picking.place);
    this.cursor.focus({ preventScroll: true });
  }

  picked(...values) {
    const { then } = this.picking;
    this.view.root.focus({ preventScroll: true });
    this.pick();
    then(...values);
  }

  steerCursor(event) {
    if (event.key !== "Enter" && !(event.key in ARROWS)) return;
    event.preventDefault();
    const place = this.keyStep(event).map((step, axis) => step + this.picking.place[axis]);
    this.picking.place = place;
    this.put(this.cursor, { xaxis: "x", yaxis: "y" }, ...place);
    if (event.key === "Enter") this.picked(...place);
  }
}
