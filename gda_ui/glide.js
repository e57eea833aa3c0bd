// Moves a figure's gliding layers smoothly, and lets them follow a slider ahead of the server.
//
// Plotly only ever paints the server's figure. While the gliding layers are anywhere else, Plotly's
// are hidden and a Sheet draws them, which takes a few milliseconds.

const GLIDE_MS = 240;
const CORNERS = 40; // Of every stroke while it glides.

// A figure's gliding traces. `print` is equal for two figures in which they lie alike.
function gliding(json, themeName) {
  const { traces, legend, themes, fontSize } = JSON.parse(json);
  const own = traces.filter((trace) => trace.meta.glides);
  const print = own.map(({ xaxis, x, y }) => xaxis + x.floats + y.floats).join();
  const spec = { traces: unpacked(own, themes[themeName]), fontSize };
  enlarge(spec);
  for (const trace of spec.traces) {
    trace.keys = trace.meta.keys.map((key) => legend[key].id);
    if (trace.mode === "lines") trace.parts = strokes(trace);
  }
  return { traces: spec.traces, print };
}

// A stroke with CORNERS corners at even distances, and its centre.
function evenly({ x, y }) {
  const along = [0];
  for (let at = 1; at < x.length; at++) {
    along.push(along[at - 1] + Math.hypot(x[at] - x[at - 1], y[at] - y[at - 1]));
  }
  const closed = x[0] === x.at(-1) && y[0] === y.at(-1);
  const even = { x: [], y: [], closed };
  for (let corner = 0, at = 1; corner < CORNERS; corner++) {
    const wanted = (along.at(-1) * corner) / (closed ? CORNERS : CORNERS - 1);
    while (at < x.length - 1 && along[at] < wanted) at++;
    const share = (wanted - along[at - 1]) / (along[at] - along[at - 1]) || 0;
    even.x.push(x[at - 1] + share * (x[at] - x[at - 1]));
    even.y.push(y[at - 1] + share * (y[at] - y[at - 1]));
  }
  even.centre = [even.x, even.y].map((values) => values.reduce((a, b) => a + b) / CORNERS);
  return even;
}

// `start` with its corners renumbered, so that it does not spin on its way to `end`.
function facing(start, end) {
  if (!start.closed) return start;
  const gap = (turn) => {
    let sum = 0;
    for (let at = 0; at < CORNERS; at += 4) {
      const from = (at + turn) % CORNERS;
      sum += (start.x[from] - end.x[at]) ** 2 + (start.y[from] - end.y[at]) ** 2;
    }
    return sum;
  };
  const gaps = start.x.map((_, turn) => gap(turn));
  const turn = gaps.indexOf(Math.min(...gaps));
  const [x, y] = [start.x, start.y].map((values) => [...values.slice(turn), ...values.slice(0, turn)]);
  return { ...start, x, y };
}

function nearestTo(stroke, others) {
  const gaps = others.map(({ centre: [x, y] }) => Math.hypot(x - stroke.centre[0], y - stroke.centre[1]));
  return others[gaps.indexOf(Math.min(...gaps))] ?? stroke;
}

// A function from a share of the way to the traces there. A point keeps its id. A stroke starts
// from the nearest old one that looks like it, and an old one that none starts from joins a new one.
function route(from, to) {
  const look = ({ xaxis, line }) => `${xaxis} ${line.color} ${line.width}`;
  const places = new Map(from.flatMap(({ customdata = [], x, y }) => customdata.map((id, at) => [id, [x[at], y[at]]])));
  const between = (start, end, share) => {
    const [x, y] = [..."xy"].map((n) => end[n].map((value, at) => start[n][at] + (value - start[n][at]) * share));
    return end.closed ? { x: [...x, x[0]], y: [...y, y[0]] } : { x, y };
  };
  const legs = to.flatMap((trace) => {
    if (trace.mode === "markers") {
      const [x, y] = [trace.x, trace.y].map((values, axis) =>
        values.map((value, at) => places.get(trace.customdata?.[at])?.[axis] ?? value));
      return (share) => ({ ...trace, ...between({ x, y }, trace, share) });
    }
    if (trace.mode !== "lines") return [];
    const alike = from.filter((one) => one.parts && look(one) === look(trace));
    const [starts, ends] = [alike.flatMap((one) => one.parts), trace.parts].map((all) => all.map(evenly));
    const pairs = ends.map((end) => [nearestTo(end, starts), end]);
    const left = starts.filter((start) => ends.length && !pairs.some(([taken]) => taken === start));
    pairs.push(...left.map((start) => [start, nearestTo(start, ends)]));
    const turned = pairs.map(([start, end]) => [facing(start, end), end]);
    return (share) => ({ ...trace, parts: turned.map(([start, end]) => between(start, end, share)) });
  });
  return (share) => (share < 1 ? legs.map((leg) => leg(share)) : to);
}

class Glider {
  // `frames` holds what was fitted ahead, under a dial's family and then under its value.
  constructor(view, frames) {
    Object.assign(this, { view, frames, sheet: new Sheet(view.canvas), now: [], goal: null });
    this.observer = new MutationObserver(() => this.follow());
    view.onPaint = (json) => {
      this.painted = json;
      this.rest();
    };
  }

  // The server's figure. `dial` says which slider it belongs to, and at which value.
  show(json, dial, jump) {
    if (jump || json !== this.server?.json) this.server = { json, ...gliding(json, this.view.theme) };
    this.dial = dial;
    this.observer.disconnect();
    this.slider = dial && document.querySelector(`.st-key-${dial.slider}`);
    if (this.slider) this.observer.observe(this.slider, { subtree: true, attributeFilter: ["value"] });
    if (jump || !this.painted) {
      Object.assign(this, { goal: this.server, now: this.server.traces, glide: null });
      this.view.show(json);
    }
    this.follow();
  }

  // Aims for the slider's frame if the server lags behind it, and otherwise for the server's figure.
  follow() {
    const { dial, server } = this;
    const value = Number(this.slider?.querySelector("input")?.value ?? dial?.value);
    const ahead = dial && value !== dial.value;
    const frame = ahead && this.frames.get(dial.family)?.get(value);
    if (frame && frame !== this.goal.frame) {
      const own = gliding(frame.json, this.view.theme);
      const others = server.traces.filter(({ xaxis }) => xaxis !== "x");
      this.aim({ traces: [...own.traces, ...others], print: own.print, frame, value });
    } else if (!ahead || (!frame && !this.goal.frame)) {
      this.aim(server);
    }
  }

  aim(goal) {
    const moves = goal.print !== this.goal.print;
    this.goal = goal;
    this.overwrite(goal.frame?.texts ?? {});
    if (moves && this.painted) {
      const still = matchMedia("(prefers-reduced-motion: reduce)").matches;
      const running = this.glide;
      // It starts one frame in, so that the first picture already shows movement.
      this.glide = { way: route(this.now, goal.traces), since: performance.now() - (still ? GLIDE_MS : 16) };
      if (!running) requestAnimationFrame(() => this.step());
    } else if (!this.glide) {
      this.now = goal.traces;
      this.rest();
    }
  }

  step() {
    if (!this.glide) return;
    const share = Math.min((performance.now() - this.glide.since) / GLIDE_MS, 1);
    this.now = this.glide.way(1 - (1 - share) ** 3);
    this.draw(true);
    if (share < 1) return void requestAnimationFrame(() => this.step());
    this.glide = null;
    this.rest();
  }

  // Hands back to Plotly once it has painted what the sheet shows.
  rest() {
    if (this.glide) return;
    const { view, server } = this;
    if (this.goal === server && view.json !== server.json) view.show(server.json);
    if (this.goal === server && this.painted === server.json) this.draw(false);
    else if (view.canvas.classList.contains("gda-gliding")) this.draw(true);
  }

  draw(away) {
    const { picked, canvas, root } = this.view;
    const shown = this.now.filter(({ keys }) => !keys.some((key) => picked.hidden.includes(key)));
    canvas.classList.toggle("gda-gliding", away);
    this.sheet.draw(away ? shown : []);
    const value = String(this.goal.value ?? this.dial?.value ?? "");
    if (root.dataset.dial !== value) root.dataset.dial = value;
  }

  // A frame brings its own text for some elements of the page, such as its score.
  overwrite(texts) {
    for (const cell of this.overwritten ?? []) delete cell.dataset.ahead;
    this.overwritten = Object.entries(texts).flatMap(([selector, text]) => {
      const cells = [...document.querySelectorAll(selector)];
      for (const cell of cells) cell.dataset.ahead = text;
      return cells;
    });
  }
}
