// A change of page leaves a bare address, which the server then fills in. The two are one step for Back.
window.addStep ??= history.pushState.bind(history);
history.pushState = (state, title, url) =>
  location.search || new URL(url, location).pathname !== location.pathname
    ? addStep(state, title, url)
    : history.replaceState(state, title, url);
