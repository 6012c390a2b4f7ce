// Tells the server that a map has been painted, or that none will be and the page should go on without it.
export default function ({ setTriggerValue }) {
  const report = () => setTriggerValue("painted", true);
  const patience = setTimeout(report, window.hasPaintedMap ? 0 : 10_000);
  addEventListener("map-painted", report, { once: true });
  return () => (clearTimeout(patience), removeEventListener("map-painted", report));
}
