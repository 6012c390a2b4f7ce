// Draws the areas once and restyles them on each paint(state). Text from data is only ever set as textContent.
// Pins store the geometry and the state, so a key that is read here must keep its meaning.
function createAreaMap(map, { url, streetsUrl, basemap, group }) {
  const INK = { above: "#1b1b1b", below: "#1560a8" };
  const shapes = [];
  Object.assign(map.createPane("heat").style, { zIndex: 450, pointerEvents: "none" });
  Object.assign(map.createPane("places").style, { zIndex: 460, pointerEvents: "none" });
  const PLACE_STYLE = { radius: 2.2, weight: 0.5, color: "#fff", fillOpacity: 0.9, interactive: false, renderer: L.canvas({ pane: "places" }) };
  const marks = L.layerGroup().addTo(map);
  const legend = L.control({ position: "bottomleft" });
  const patterns = {};
  const finder = L.control({ position: "topright" });
  const [borders, names, badges] = [0, 1, 2].map(() => L.layerGroup().addTo(map));
  const isSlide = Boolean(frameElement?.closest(".st-key-slide"));
  let city, state, layer, picked, focused, shown, shownZoom, shownCenter, labeledAround, framed, nameBoxes = [];

  const element = (tag, text, parent, className = "") =>
    Object.assign(L.DomUtil.create(tag, className, parent), { textContent: text });

  function fill(color, kind) {
    if (!kind) return color;
    if (!patterns[color + kind]) {
      const pen = Object.assign(document.createElement("canvas"), { width: 6, height: 6 }).getContext("2d");
      pen.fillStyle = color;
      pen.fillRect(0, 0, 6, 6);
      Object.assign(pen, { fillStyle: INK[kind], strokeStyle: INK[kind], globalAlpha: 0.45, lineWidth: 0.9 });
      if (kind === "above") pen.stroke(new Path2D("M-1 7L7-1M-1 1L1-1M5 7L7 5"));
      else pen.fillRect(2, 2, 1.3, 1.3);
      patterns[color + kind] = pen.createPattern(pen.canvas, "repeat");
    }
    return patterns[color + kind];
  }

  // An edge that two of the areas share is inside the group, so it cancels out.
  function outline(members, style) {
    const edges = new Map();
    for (const { geometry } of members.map((area) => city.features[area]))
      for (const ring of geometry.type === "Polygon" ? geometry.coordinates : geometry.coordinates.flat())
        for (let i = 1; i < ring.length; i++) {
          const key = [String(ring[i - 1]), String(ring[i])].sort().join();
          if (!edges.delete(key)) edges.set(key, [ring[i - 1], ring[i]].map(([x, y]) => [y, x]));
        }
    L.polyline([...edges.values()], { interactive: false, smoothFactor: 0, ...style }).addTo(marks);
  }

  function drawLegend() {
    const box = legend.getContainer();
    const row = (label, className) => {
      const line = element("div", "", box, className);
      const swatch = element("i", "", line);
      element("span", label, line);
      return swatch;
    };
    box.replaceChildren();
    element("b", state.title, box);
    // An overlay that is also one of the classes shares that class's row.
    const kinds = new Map(state.overlays.map(({ label, kind }) => [label, kind]));
    state.labels.forEach((label, i) => (row(label, kinds.get(label)).style.backgroundColor = state.colors[i]));
    for (const [label, kind] of kinds) if (!state.labels.includes(label)) row(label, kind);
    if (state.ties.length) row(state.tieLabel, "tie");
    for (const { label, color } of state.zones ?? []) Object.assign(row(label).style, { background: `${color}55`, border: `2px solid ${color}` });
    for (const { label, color } of state.places ?? []) row(label, "place").style.background = color;
  }

  // The legend goes at the side or along the bottom, whichever leaves the city larger.
  function show(bounds) {
    shown = bounds;
    // A slide that is still being laid out has no size yet.
    if (Math.min(map.getSize().x, map.getSize().y) < 100) return;
    const zoomWithout = (room) => map.getBoundsZoom(state?.bounds ?? areas.getBounds(), false, room);
    const below = map.getSize().x <= 400 || zoomWithout([16, 92]) > zoomWithout([188, 16]);
    map.getContainer().classList.toggle("legend-below", below);
    map.fitBounds(bounds, { paddingTopLeft: [below ? 8 : 180, 8], paddingBottomRight: [8, below ? 84 : 8], animate: false });
    [shownZoom, shownCenter] = [map.getZoom(), map.getCenter()];
    reportZoom();
  }

  const pixelsOf = (points) => L.bounds(points.map((point) => map.project(point)));
  const boxOf = (area) => pixelsOf([shapes[area].getBounds().getSouthWest(), shapes[area].getBounds().getNorthEast()]);
  const hatched = () => state?.overlays.find(({ kind }) => kind === "above")?.areas ?? [];

  const ringsOf = (district) => district.rings.map((ring) => ring.map(([x, y]) => [y, x]));

  function chooseLayer(name, district = null) {
    [layer, picked] = [city.layers.find((other) => other.name === name) ?? null, district];
    const style = { color: "#33404f", interactive: false, smoothFactor: 0.3 };
    borders.clearLayers();
    if (layer) L.polyline(layer.districts.flatMap(ringsOf), { ...style, weight: layer.districts.length > 30 ? 0.7 : 1.2, opacity: 0.7 }).addTo(borders);
    if (picked) {
      const world = [[-85, -180], [85, -180], [85, 180], [-85, 180]], over = { ...style, renderer: PLACE_STYLE.renderer };
      L.polygon([world, ...ringsOf(picked)], { ...over, stroke: false, fillColor: "#fff", fillOpacity: 0.55 }).addTo(borders).bringToBack();
      L.polyline(ringsOf(picked), { ...over, weight: 2.5 }).addTo(borders);
    }
    labelDistricts();
  }

  // Districts cut through areas, so each is filled in its own outline, under the lines.
  function fillDistricts() {
    const drawn = new Map(city.layers.find(({ name }) => name === state.districtLayer)?.districts.map((one) => [one.name, one]));
    for (const { name, caption, class: shade } of state.districtFills.filter(({ name }) => drawn.has(name))) {
      const tip = element("div", "");
      element("b", name, tip);
      element("span", caption, tip);
      const style = { stroke: false, fillColor: state.colors[shade], fillOpacity: basemap ? 0.7 : 1, smoothFactor: 0.3 };
      L.polygon(ringsOf(drawn.get(name)), style).bindTooltip(tip, { sticky: true }).addTo(marks);
    }
    borders.eachLayer((lines) => lines.bringToFront());
  }

  // A name is drawn once its district is wide enough to hold it, at a place inside that hides no other and no marked area.
  function labelDistricts() {
    const taken = hatched().map(boxOf).map(({ min, max }) => L.bounds(min.subtract([3, 3]), max.add([3, 3])));
    labeledAround = String(hatched());
    const pen = document.createElement("canvas").getContext("2d");
    const steps = [0, -1, 1, -2, 2, -3, 3].flatMap((y) => [0, -1, 1, -2, 2].map((x) => L.point(x, y)));
    steps.sort((a, b) => Math.hypot(a.x, a.y) - Math.hypot(b.x, b.y));
    names.clearLayers();
    nameBoxes = [];
    for (const district of new Set([...(picked ? [picked] : []), ...(layer?.districts ?? [])])) {
      const { min, max } = pixelsOf(ringsOf(district).flat());
      const words = district.name.length > 11 ? district.name.replace(/ (?=\S*$)/, "\n") : district.name, lines = words.split("\n");
      const half = L.point(3.1 * Math.max(...lines.map((line) => line.length)) + 2, 6.5 * lines.length + 1), center = map.project(district.center);
      const fits = map.getSize().x > 400 && max.x - min.x > (layer.districts.length > 15 ? 2.2 : 0.8) * half.x;
      if (district.name === state?.district || (district !== picked && !fits)) continue;
      const inside = new Path2D(L.SVG.pointsToPath(ringsOf(district).map((ring) => ring.map((point) => map.project(point).subtract(min))), true));
      const boxAt = (point) => L.bounds(point.subtract(half), point.add(half));
      const isFree = (point) => pen.isPointInPath(inside, point.x - min.x, point.y - min.y, "evenodd") && !taken.some((box) => box.overlaps(boxAt(point)));
      const place = steps.map((step) => center.add(step.multiplyBy(16))).find(isFree);
      if (!place) continue;
      taken.push(boxAt(place));
      nameBoxes.push(boxAt(place));
      const icon = L.divIcon({ html: element("span", words), className: "district", iconSize: [0, 0] });
      L.marker(map.unproject(place), { icon, interactive: false, keyboard: false }).addTo(names);
    }
  }

  finder.onAdd = () => {
    const list = Object.assign(element("select", "", null, "finder"), { title: "Outline districts, or zoom to one" });
    const actions = [];
    const offer = (label, parent, name, district) => {
      element("option", label, parent);
      actions.push(() => (chooseLayer(name, district), show(district ? ringsOf(district).flat() : areas.getBounds())));
    };
    offer("Zoom to…", list, city.layers[0].name);
    list.firstChild.hidden = true;
    for (const { name } of city.layers) offer(`Whole city: ${name}`, list, name);
    offer("Whole city: no outlines", list, "");
    for (const { name, districts } of city.layers) {
      const section = Object.assign(element("optgroup", "", list), { label: name });
      for (const district of districts) offer(district.name, section, name, district);
    }
    list.onchange = () => actions[list.selectedIndex]();
    L.DomEvent.disableClickPropagation(list);
    return list;
  };

  function paint(next) {
    const newlySelected = next.selected !== null && next.selected !== state?.selected;
    const newLayer = layer === undefined || next.districtLayer !== state?.districtLayer || next.district !== state?.district;
    state = next;
    if (!city) return;
    const kinds = new Map(state.overlays.flatMap(({ kind, areas }) => areas.map((area) => [area, kind])));
    shapes.forEach((shape, area) => shape.setStyle({ fillColor: fill(state.colors[state.classes[area]], kinds.get(area)) }));
    marks.clearLayers();
    if (state.focus?.length && !focused) show(L.featureGroup(state.focus.map((area) => shapes[area])).getBounds());
    focused = true;
    if (String(state.bounds) !== String(framed)) show((framed = state.bounds) ?? areas.getBounds());
    if (newLayer) {
      const { name, districts } = city.layers.find(({ name }) => name === state.districtLayer) ?? city.layers[0] ?? {};
      chooseLayer(name, districts?.find(({ name }) => name === state.district));
    }
    if (state.districtFills) fillDistricts();
    // From the back of a room, a few small areas need a glow to be found.
    if (isSlide && hatched().length <= 25) outline(hatched(), { color: "#d7301f", weight: 14, opacity: 0.5 });
    for (const { kind, areas } of [...state.overlays].reverse())
      outline(areas, { color: INK[kind], weight: kind === "below" ? 1.1 : isSlide ? 2.2 : 1.6 });
    if (String(hatched()) !== labeledAround) labelDistricts();
    if (state.heat) L.imageOverlay(state.heat.image, state.heat.bounds, { pane: "heat" }).addTo(marks);
    for (const { points, color, size = 1 } of state.places ?? [])
      for (const point of points) L.circleMarker(point, { ...PLACE_STYLE, fillColor: color, radius: PLACE_STYLE.radius * size }).addTo(marks);
    for (const zone of state.zones ?? [])
      L.polygon(ringsOf(zone), { ...PLACE_STYLE, color: zone.color, weight: 1.8, fillOpacity: 0.3, fillRule: "nonzero", smoothFactor: 0 }).addTo(marks);
    if (state.traced) L.polyline(state.traced, { ...PLACE_STYLE, color: "#00a3a3", weight: 5, opacity: 0.8 }).addTo(marks);
    drawBadges();
    const ties = state.ties.map((pair) => pair.map((area) => city.centers[area]));
    const widths = state.tieWidths ?? ties.map(() => (ties.length > 40 ? 0.6 : 1.5));
    for (const weight of new Set(widths))
      L.polyline(ties.filter((_, i) => widths[i] === weight), { color: "#4a2a86", weight, opacity: 0.7, interactive: false }).addTo(marks);
    if (state.selected !== null) {
      outline([state.selected], { color: "#fff", weight: 7 });
      outline([state.selected], { color: "#00a3a3", weight: 4 });
      if (newlySelected) map.panInside(city.centers[state.selected], { padding: [40, 40] });
    }
    drawLegend();
    reportZoom();
    // For painted.js. Leaflet draws in the next frame.
    requestAnimationFrame(() => (parent.hasPaintedMap = parent.dispatchEvent(new Event("map-painted"))));
  }

  // A number steps aside from another, and from a place so small that it would hide it.
  function drawBadges() {
    const taken = (state?.badges ?? []).filter(({ beside }) => beside).map(({ at }) => [map.project(at), 12]);
    const steps = [13, 22, 32].flatMap((reach) => [1, 3, 7, 5, 0, 2, 4, 6].map((n) => L.point(Math.cos((n * Math.PI) / 4), -Math.sin((n * Math.PI) / 4)).multiplyBy(reach)));
    badges.clearLayers();
    for (const { text, at, color, tip } of state?.badges ?? []) {
      const options = [L.point(0, 0), ...steps].map((step) => map.project(at).add(step));
      const place = options.find((point) => taken.every(([other, gap]) => other.distanceTo(point) >= gap)) ?? options[0];
      const html = element("span", text);
      html.style.background = color ?? "";
      taken.push([place, 19]);
      L.polyline([at, map.unproject(place)], { ...PLACE_STYLE, color: color ?? "#1b2430", weight: 1 }).addTo(badges);
      const icon = L.divIcon({ html, className: "badge", iconSize: [0, 0] }), lines = element("div", "");
      const badge = L.marker(map.unproject(place), { icon, interactive: Boolean(tip), keyboard: false, zIndexOffset: 1000 }).addTo(badges);
      tip?.forEach((line, i) => element(i ? "small" : "b", line, lines));
      if (tip) badge.bindTooltip(lines);
    }
  }

  // What the names of streets keep clear of, in the frame's pixels.
  function takenBoxes() {
    const inFrame = (point) => point.subtract(map.getPixelBounds().min);
    const numbers = badges.getLayers().filter((own) => own.getLatLng).map((own) => map.project(own.getLatLng()));
    return [...nameBoxes, ...numbers.map((at) => L.bounds(at.subtract([10, 10]), at.add([10, 10])))].map(({ min, max }) => L.bounds(inFrame(min), inFrame(max))).filter((box) => box.intersects([[0, 0], map.getSize()]));
  }

  // For zoom.js, so that a pin or a picture shows what the screen does, less the legend's side.
  function reportZoom() {
    const below = map.getContainer().classList.contains("legend-below"), { x, y } = map.getSize();
    const corners = [[below ? 8 : 180, y - (below ? 84 : 8)], [x - 8, 8]].map((point) => map.containerPointToLatLng(point));
    const seen = L.latLngBounds(map.getZoom() === shownZoom && map.getCenter().equals(shownCenter) ? shown : corners);
    const bounds = map.getBounds().contains(areas.getBounds()) ? null : [seen.getSouthWest(), seen.getNorthEast()].map(({ lat, lng }) => [lat, lng]);
    parent.dispatchEvent(new CustomEvent("map-zoomed", { detail: { title: state?.title, bounds } }));
  }

  legend.onAdd = () => element("div", "", null, "legend");
  L.control.scale({ position: "bottomright", metric: false }).addTo(map);
  map.scrollWheelZoom.disable();
  map.on("click", () => map.scrollWheelZoom.enable()).on("mouseout", () => map.scrollWheelZoom.disable());
  if (basemap) {
    L.control.attribution({ prefix: false }).addTo(map);
    L.tileLayer(basemap, { attribution: "© OpenStreetMap contributors" }).addTo(map);
  }

  // Each map has a frame of its own, so those of a group talk through the page.
  if (group) {
    let following = false;
    const follow = ({ detail }) => {
      if (detail.from === map) return;
      following = true;
      map.setView([detail.lat, detail.lng], detail.zoom, { animate: false });
      following = false;
    };
    parent.addEventListener(`view-${group}`, follow);
    addEventListener("pagehide", () => parent.removeEventListener(`view-${group}`, follow));
    map.on("move", () => {
      const detail = { ...map.getCenter(), zoom: map.getZoom(), from: map };
      if (city && !following) parent.dispatchEvent(new CustomEvent(`view-${group}`, { detail }));
    });
  }

  // st_folium listens for clicks only on layers that exist when the map is made, so this one starts empty.
  const areas = L.geoJSON(null, {
    style: { color: "#6b7280", opacity: 0.4, weight: 0.5, fillOpacity: basemap ? 0.7 : 1 },
    smoothFactor: 0.3,
    onEachFeature({ properties }, shape) {
      shapes[properties.area] = shape;
      // It also reports a click only if it differs from the last.
      shape.on("click", () => (shape.feature.properties = { ...properties, click: Date.now() }));
      shape.bindTooltip(() => {
        const tip = element("div", "");
        element("b", properties.label, tip);
        element("span", state.captions[properties.area], tip);
        if (properties.designation) element("small", properties.designation, tip);
        return tip;
      }, { sticky: true });
    },
  }).addTo(map);

  fetch(url).then((reply) => reply.json()).then((loaded) => {
    city = loaded;
    areas.addData(city.features);
    // A slide sets the frame's size. When that changes, a map that was not zoomed is fitted again.
    if (isSlide) map.getContainer().style.setProperty("height", "100vh", "important");
    map.invalidateSize();
    map.on("resize", () => [undefined, map.getZoom()].includes(shownZoom) && show(shown));
    show(areas.getBounds());
    legend.addTo(map);
    if (city.layers.length) finder.addTo(map);
    map.on("zoomend", () => (labelDistricts(), drawBadges()));
    if (state) paint(state);
    map.on("moveend", reportZoom);
    // After the colors, so that they never wait for the streets.
    if (streetsUrl) fetch(streetsUrl).then((reply) => reply.json()).then((streets) => drawStreets(map, streets, takenBoxes));
  });
  return { paint, map };
}
