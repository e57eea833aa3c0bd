// Reads the figures that plotly_renderer.py writes.

const SHADES = 60; // Of a colour scale, on a canvas.

export const SYMBOLS = {
  circle: "M4.5 0A4.5 4.5 0 1 1-4.5 0A4.5 4.5 0 1 1 4.5 0Z",
  square: "M-4-4H4V4H-4Z",
  diamond: "M0-5.5L5.5 0L0 5.5L-5.5 0Z",
  triangle: "M0-5L5.2 4H-5.2Z",
  cross: "M0-2L3-5L5-3L2 0L5 3L3 5L0 2L-3 5L-5 3L-2 0L-5-3L-3-5Z",
  plus: "M-1.5-5H1.5V-1.5H5V1.5H1.5V5H-1.5V1.5H-5V-1.5H-1.5Z",
  tick: "M0-6.3V6.3",
  star: "M0-6L1.4-1.9H5.7L2.2.7L3.5 4.9L0 2.3L-3.5 4.9L-2.2.7L-5.7-1.9H-1.4Z",
};

// A part of the JSON, with its arrays unpacked and the theme's colours filled in.
export function unpacked(value, theme, key = "") {
  if (typeof value === "string") {
    if (key === "colorscale") return theme[value].map((c, i, all) => [i / (all.length - 1), c]);
    return /colou?r$/.test(key) ? value.replace(/\{(\w+)\}/, (_, role) => theme[role]) : value;
  }
  if (typeof value !== "object" || value === null) return value;
  if (Array.isArray(value)) {
    return typeof value[0] === "object" ? value.map((item) => unpacked(item, theme)) : value;
  }
  if (typeof value.floats === "string") {
    const text = atob(value.floats);
    const bytes = new Uint8Array(text.length);
    for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
    return value.bits === 32 ? new Float32Array(bytes.buffer) : new Float64Array(bytes.buffer);
  }
  const entries = Object.entries(value).map(([name, part]) => [name, unpacked(part, theme, name)]);
  return Object.fromEntries(entries);
}

export function parse(json, themeName) {
  const spec = JSON.parse(json);
  const theme = spec.themes[themeName];
  return { ...unpacked(spec, theme), theme };
}

// A trace with colours in place of its markers' values on the colour axis.
export function tinted(trace, coloraxis) {
  if (!trace.marker?.coloraxis) return trace;
  const { cmin, cmax, colorscale } = coloraxis;
  const stops = colorscale.map(([, colour]) => colour.match(/\w\w/g).map((pair) => parseInt(pair, 16)));
  const shades = Array.from({ length: SHADES + 1 }, (_, shade) => {
    const place = ((stops.length - 1) * shade) / SHADES;
    const [low, high] = [stops[Math.floor(place)], stops[Math.ceil(place)]];
    return `rgb(${low.map((part, at) => Math.round(part + (high[at] - part) * (place % 1)))})`;
  });
  const shadeOf = (value) => shades[Math.round(SHADES * Math.max(0, Math.min((value - cmin) / (cmax - cmin) || 0, 1)))];
  return { ...trace, marker: { ...trace.marker, color: Array.from(trace.marker.color, shadeOf) } };
}

// Makes text and marks larger, as they must be when presenting.
export function enlarge(spec, factor) {
  if (factor <= 1) return;
  spec.fontSize *= factor;
  for (const { marker, line, textfont } of spec.traces) {
    if (marker?.size) marker.size = marker.size.map?.((size) => size * factor) ?? marker.size * factor;
    if (line?.width) line.width *= factor;
    if (textfont?.size) textfont.size *= factor;
  }
}
