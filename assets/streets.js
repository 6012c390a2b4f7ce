// Streets and water over a map's colors. Minor streets, and then names, come in as it is zoomed. views/streets.py has the format.
function drawStreets(map, { water, ranks, labels }, takenBoxes) {
  const UNIT = 1e-5, CELL = 9, SAME_NAME = 260;
  // In meters per pixel: below these, minor streets are drawn, major ones named, and minor ones named.
  const MINOR = 24, NAMED = 26, MINOR_NAMED = 9;
  Object.assign(map.createPane("streets").style, { zIndex: 455, pointerEvents: "none" });
  const style = { interactive: false, renderer: L.canvas({ pane: "streets" }), color: "#3d4654" };
  const linesOf = ({ x, y, ends }) =>
    ends.map((end, i) => x.slice(ends[i - 1] ?? 0, end).map((east, j, own) => [y[end - own.length + j] * UNIT, east * UNIT]));
  L.polygon(linesOf(water), { ...style, color: "#9db4cc", weight: 0.5, fillColor: "#e7eef6", fillOpacity: 1 }).addTo(map);
  const drawn = [], names = L.layerGroup().addTo(map);

  function name(scale) {
    const taken = new Set(), placed = new Map(), size = map.getSize(), view = map.getBounds();
    const cell = (x, y) => `${Math.floor(x / CELL)},${Math.floor(y / CELL)}`;
    for (const { min, max } of takenBoxes())
      for (let x = min.x; x < max.x + CELL; x += CELL) for (let y = min.y; y < max.y + CELL; y += CELL) taken.add(cell(x, y));
    for (let i = 0; i < labels.x.length && scale < (labels.minor[i] ? MINOR_NAMED : NAMED); i++) {
      const at = L.latLng(labels.y[i] * UNIT, labels.x[i] * UNIT), text = labels.names[labels.street[i]], half = 2.8 * text.length + 4;
      if (1.4 * half * scale > labels.room[i] || !view.contains(at)) continue;
      const middle = map.latLngToContainerPoint(at), turn = (labels.angle[i] * Math.PI) / 180, points = [];
      const stem = text.replace(/ [NS][EW]$/, "");
      if (placed.get(stem)?.some((other) => other.distanceTo(middle) < SAME_NAME)) continue;
      for (let d = -half; d <= half; d += CELL / 2) points.push([middle.x + d * Math.cos(turn), middle.y - d * Math.sin(turn)]);
      if (points.some(([x, y]) => x < 0 || y < 6 || x > size.x || y > size.y - 6 || taken.has(cell(x, y)))) continue;
      for (const [x, y] of points) for (const dx of [-CELL, 0, CELL]) for (const dy of [-CELL, 0, CELL]) taken.add(cell(x + dx, y + dy));
      placed.set(stem, [...(placed.get(stem) ?? []), middle]);
      const html = Object.assign(document.createElement("span"), { textContent: text });
      html.style.transform = `translate(-50%, -50%) rotate(${-labels.angle[i]}deg)`;
      L.marker(at, { icon: L.divIcon({ html, className: "street", iconSize: [0, 0] }), interactive: false, keyboard: false }).addTo(names);
    }
  }

  function redraw() {
    const scale = (156543 * Math.cos((map.getCenter().lat * Math.PI) / 180)) / 2 ** map.getZoom(), bold = Math.min(Math.max(Math.sqrt(30 / scale), 0.7), 2.6);
    ranks.forEach((paths, rank) => {
      if (rank === 2 && scale >= MINOR) return drawn[rank]?.remove();
      drawn[rank] ??= L.polyline(linesOf(paths), style);
      drawn[rank].setStyle({ weight: [1.4, 0.8, 0.4][rank] * bold, opacity: [0.5, 0.45, 0.32][rank] }).addTo(map);
    });
    names.clearLayers();
    name(scale);
  }
  map.on("moveend", redraw);
  redraw();
}
