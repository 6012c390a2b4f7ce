// A presenter's remote sends Page Up and Page Down, which must work even after a map or the slider was touched.
// Streamlit's own shortcuts do not. The arrow keys stay with whichever of those has the focus.
window.presenterKeys ??= (event) => {
  const arrows = event.view === window && !event.target.matches("input") ? { ArrowLeft: "previous", ArrowRight: "next" } : {};
  const name = { PageUp: "previous", PageDown: "next", Escape: "exit", ...arrows }[event.key];
  const button = document.querySelector(`.st-key-slide-${name} button`);
  if (!button) return;
  event.preventDefault();
  event.stopPropagation();
  button.click();
};
window.presenterFrames ??= () => document.activeElement.contentWindow?.addEventListener("keydown", presenterKeys, true);
addEventListener("keydown", presenterKeys, true);
addEventListener("blur", presenterFrames);
// After a drag, the arrows go back to turning pages.
window.presenterRelease ??= () => setTimeout(() => document.activeElement.closest(".st-key-remote") && document.activeElement.blur());
addEventListener("pointerup", presenterRelease, true);

// A slide cannot scroll, so its words shrink until they fit beside the map.
window.fitWords ??= () => {
  const words = document.querySelector(".st-key-slide-words");
  const overflows = (box) => box.scrollHeight > box.clientHeight + 1 || box.scrollWidth > box.clientWidth + 1;
  for (let size = 100; words && size > 30; size -= 3) {
    words.style.zoom = `${size}%`;
    if (![words.parentElement, ...words.querySelectorAll(".sc-sheet, .sc-figures")].some(overflows)) break;
  }
};
(window.slideWatcher ??= new MutationObserver(fitWords)).observe(document.body, { childList: true, subtree: true });
addEventListener("resize", fitWords);
document.addEventListener("load", fitWords, true);
