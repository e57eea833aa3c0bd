// The way from the marks of one frame to those of the next.

const CORNERS = 40; // Of a stroke that turns into one with another number of them.

export function centreOf({ x, y }) {
  return [x, y].map((values) => values.reduce((sum, value) => sum + value, 0) / values.length);
}

function isClosed({ x, y }) {
  return x.length > 2 && x[0] === x.at(-1) && y[0] === y.at(-1);
}

// A stroke with CORNERS corners at even distances.
function evenly({ x, y }) {
  const along = [0];
  for (let at = 1; at < x.length; at++) {
    along.push(along[at - 1] + Math.hypot(x[at] - x[at - 1], y[at] - y[at - 1]));
  }
  const even = { x: [], y: [] };
  for (let corner = 0, at = 1; corner < CORNERS - 1; corner++) {
    const wanted = (along.at(-1) * corner) / (CORNERS - 1);
    while (at < x.length - 1 && along[at] < wanted) at++;
    const share = (wanted - along[at - 1]) / (along[at] - along[at - 1]) || 0;
    even.x.push(x[at - 1] + share * (x[at] - x[at - 1]));
    even.y.push(y[at - 1] + share * (y[at] - y[at - 1]));
  }
  return { x: [...even.x, x.at(-1)], y: [...even.y, y.at(-1)] };
}

// A closed `start` with its corners renumbered, so that it does not spin on its way to `end`.
function facing(start, end) {
  if (!isClosed(start)) return start;
  const count = start.x.length - 1;
  const gaps = Array.from({ length: count }, (_, turn) => {
    let sum = 0;
    for (let at = 0; at < count; at += 4) {
      const from = (at + turn) % count;
      sum += (start.x[from] - end.x[at]) ** 2 + (start.y[from] - end.y[at]) ** 2;
    }
    return sum;
  });
  const turn = gaps.indexOf(Math.min(...gaps));
  const [x, y] = [start.x, start.y].map((values) => [...values.slice(turn, count), ...values.slice(0, turn + 1)]);
  return { x, y };
}

function nearestTo(stroke, others) {
  const [across, up] = centreOf(stroke);
  const gaps = others.map(centreOf).map(([x, y]) => Math.hypot(x - across, y - up));
  return others[gaps.indexOf(Math.min(...gaps))] ?? stroke;
}

function between(start, end, share) {
  const [x, y] = [..."xy"].map((n) => end[n].map((value, at) => start[n][at] + (value - start[n][at]) * share));
  return { x, y };
}

// Pairs each stroke of a trace with the one that it starts from: the one with its id, or in its
// position. Failing that it is the nearest, and an old stroke that is left over joins a new one.
function pairedStrokes(trace, alike, byId) {
  const [starts, ends] = [alike.flatMap((one) => one.parts), trace.parts];
  if (byId && trace.meta.ids) return ends.map((end, at) => [byId.get(trace.meta.ids[at]), end]);
  if (!trace.meta.ids && starts.length === ends.length) return ends.map((end, at) => [starts[at], end]);
  const pairs = ends.map((end) => [nearestTo(end, starts), end]);
  const left = starts.filter((start) => ends.length && !pairs.some(([taken]) => taken === start));
  return [...pairs, ...left.map((start) => [start, nearestTo(start, ends)])];
}

// A function from a share of the way to the traces there. A point keeps its id or its position.
export function route(from, to) {
  const look = ({ xaxis, line, fill }) => `${xaxis} ${line.color} ${line.dash} ${fill} ${fill ? "" : line.width}`;
  const outlines = (traces) => new Map(traces.flatMap(({ meta, parts }) => meta.ids?.map((id, at) => [id, parts[at]]) ?? []));
  const [before, after] = [outlines(from), outlines(to)];
  const sameOutlines = before.size === after.size && [...after.keys()].every((id) => before.has(id));
  const places = {};
  for (const { xaxis, customdata, x, y } of from) {
    customdata?.forEach((id, at) => (places[xaxis] ??= new Map()).set(id, [x[at], y[at]]));
  }
  const legs = to.map((trace, position) => {
    if (!trace.parts) {
      const old = from[position]?.x.length === trace.x.length ? from[position] : trace;
      const [x, y] = [..."xy"].map((name, axis) =>
        trace.customdata ? trace[name].map((value, at) => places[trace.xaxis]?.get(trace.customdata[at])?.[axis] ?? value) : old[name]);
      return (share) => ({ ...trace, ...between({ x, y }, trace, share) });
    }
    const alike = from.filter((one) => one.parts && look(one) === look(trace));
    const pairs = pairedStrokes(trace, alike, sameOutlines && before).map((pair) => {
      const [start, end] = pair[0].x.length === pair[1].x.length ? pair : pair.map(evenly);
      return [facing(start, end), end];
    });
    return (share) => ({ ...trace, parts: pairs.map(([start, end]) => between(start, end, share)) });
  });
  return (share) => (share < 1 ? legs.map((leg) => leg(share)) : to);
}

// Moves the numbers of `to` back towards those of `from`, wherever two traces correspond.
export function blend(from, to, share) {
  const mixed = (a, b) => (Number.isFinite(a) ? a + (b - a) * share : b);
  const mix = (start, end, name) => {
    const [a, b] = [start?.[name], end?.[name]];
    if (typeof a === "number" && typeof b === "number") end[name] = mixed(a, b);
    else if (ArrayBuffer.isView(a) && ArrayBuffer.isView(b) && a.length === b.length) {
      b.forEach((value, at) => (b[at] = mixed(a[at], value)));
    }
  };
  if (from.traces.length !== to.traces.length) return;
  to.traces.forEach((end, at) => {
    const start = from.traces[at];
    if (`${start.customdata}` !== `${end.customdata}`) return; // These are other points.
    for (const name of ["x", "y", "opacity"]) mix(start, end, name);
    for (const name of ["size", "opacity"]) mix(start.marker, end.marker, name);
    if (start.z?.length === end.z?.length) end.z?.forEach((_, row) => mix(start.z, end.z, row));
  });
}
