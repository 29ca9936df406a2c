// The address holds the analysis, the tab or fit, and the Solution ID, so a reload or a bookmark returns to them.
(function (dashboard, callbacks) {
  "use strict";
  const route = () => Object.fromEntries(new URLSearchParams(location.search));

  function showAddress() {
    document.title = "GenReg";
    dashboard.showFault(null);
    dashboard.post("route", route());
  }

  dashboard.visit = (address) => {
    history.pushState(null, "", address);
    showAddress();
  };

  // Moving between tabs adds nothing to the history, so Back leaves the analysis.
  dashboard.writeAddress = (place) => {
    const arrived = route().analysis !== place.analysis;
    const parameters = new URLSearchParams(Object.entries(place).filter(([, value]) => value != null));
    history[arrived ? "pushState" : "replaceState"](null, "", `${dashboard.root}?${parameters}`);
  };

  dashboard.actions.follow = (_, link) => dashboard.visit(link.href);
  window.addEventListener("popstate", showAddress);

  // The page always arrives as the first page, which stays out of sight if the address names an analysis.
  document.body.classList.toggle("arriving", "analysis" in route());
  callbacks.readAddress = () => ("analysis" in route() ? route() : window.dash_clientside.no_update);
})(window.dashboard, window.dash_clientside.workspace);
