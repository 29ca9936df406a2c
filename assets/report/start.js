// Mounts a report on every element with a data-report-url, as such elements come and go, and hands it the keys.
(function (GenReg) {
  "use strict";

  const STEPS = { ArrowLeft: -1, ArrowRight: 1 };
  const HANDLE_STEPS = { ArrowDown: -1, ArrowUp: 1, PageDown: -10, PageUp: 10, Home: -Infinity, End: Infinity };
  const reports = new Map();

  function remount() {
    for (const [element, report] of reports) {
      if (element.isConnected && element.dataset.reportUrl === report.url) continue;
      report.destroy();
      reports.delete(element);
    }
    for (const element of document.querySelectorAll("[data-report-url]")) {
      if (!reports.has(element)) reports.set(element, new GenReg.Report(element));
    }
  }

  const visibleReport = () => [...reports.values()].find((report) => report.visible);

  function keyPressed(event) {
    const { target, key } = event;
    const steps = STEPS[key] ?? (target.matches?.(".gr-handle") ? HANDLE_STEPS[key] : undefined);
    if ((!steps && key !== "Escape") || event.defaultPrevented || event.altKey || event.ctrlKey || event.metaKey)
      return;
    const report = visibleReport();
    if (!report || !(target === document.body || report.root.contains(target))) return;
    if (target.closest("input, select, textarea, .gr-menu, .gr-widget-block")) return;
    if (!steps) return report.select([]);
    event.preventDefault();
    report.step(steps * (event.shiftKey ? 10 : 1));
  }

  function start() {
    const isOutsideReports = ({ target }) => !target.closest?.(".gr-report");
    new MutationObserver((changes) => changes.some(isOutsideReports) && remount()).observe(document.body, {
      childList: true,
      subtree: true,
      attributeFilter: ["data-report-url"],
    });
    remount();
  }

  document.addEventListener("keydown", keyPressed);
  addEventListener("beforeprint", () => visibleReport()?.setPrinting(true));
  addEventListener("afterprint", () => visibleReport()?.setPrinting(false));
  // By then every script has run, whatever their order.
  if (document.readyState === "loading") addEventListener("DOMContentLoaded", start);
  else setTimeout(start);

  GenReg.reportOf = (element) => reports.get(element);
})(window.GenReg);
