// Places a figure's panels, in fewer columns where the figure is narrow.

const NARROWEST = { bare: 8, framed: 11.5 }; // Of a panel's drawing area, in units of the font size.
const COLOUR_BAR = 5;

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
function columnsFor({ layout, panels, grid: [rows, columns], fontSize: em }, width) {
  if (layout.coloraxis?.showscale) width -= COLOUR_BAR * em;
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
export function planned(spec, width, keepsGrid) {
  const { panels, fontSize: em } = spec;
  const columns = keepsGrid ? spec.grid[1] : columnsFor(spec, width);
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
export function arrange({ layout, panels, shares, fontSize: em }, plan, width, height) {
  const { rows, columns, bare, titles, top, across, down } = plan;
  // The start and the end of one of `count` cells, whose sizes are equal unless each is given.
  const cell = (index, count, gap, given) => {
    const sizes = given.length === count ? given : Array(count).fill(1);
    const between = Math.min(gap, 0.6 / count);
    const upTo = (end) => sizes.slice(0, end).reduce((sum, size) => sum + size, 0);
    const edge = (cells) => index * between + ((1 - (count - 1) * between) * upTo(cells)) / upTo(count);
    return [edge(index), Math.min(1, edge(index + 1))];
  };
  const axis = (name, index) => layout[`${name}axis${index ? index + 1 : ""}`];
  const labels = panels.map((_, at) => ({ x: axis("x", at).title.text, y: axis("y", at).title.text }));
  panels.forEach((panel, index) => {
    const suffix = index ? index + 1 : "";
    const [x, y] = [axis("x", index), axis("y", index)];
    x.domain = cell(index % columns, columns, across / (width - across), shares.widths);
    y.domain = cell(rows - 1 - Math.floor(index / columns), rows, down / (height - down), shares.heights.toReversed());
    if (labels[index + columns]?.x === x.title.text) x.title.text = "";
    if (index % columns && labels[index - 1].y === y.title.text) y.title.text = "";
    x.title.text = wrap(x.title.text, width / columns / (0.56 * em)).join("<br>");
    x.title.font = y.title.font = { size: em };
    for (const one of [x, y].filter(({ title }) => !title.text)) delete one.title; // Or it would take room.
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
