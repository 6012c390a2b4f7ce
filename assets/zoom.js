// Tells the server what the map with one of these titles is zoomed to, or null if it shows the whole city.
export default function ({ data: { titles, bounds }, setStateValue }) {
  let patience;
  const report = ({ detail }) => {
    if (!titles.includes(detail.title)) return;
    const now = detail.bounds?.map((corner) => corner.map((degrees) => Number(degrees.toFixed(5)))) ?? null;
    clearTimeout(patience);
    if (String(now) !== String(bounds)) patience = setTimeout(() => setStateValue("bounds", (bounds = now)), 250);
  };
  addEventListener("map-zoomed", report);
  return () => removeEventListener("map-zoomed", report);
}
