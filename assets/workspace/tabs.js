// Which tabs there are, and what the chosen one shows. Jobs become tabs at once, and reports when they end.
(function (dashboard, callbacks, GenReg) {
  "use strict";
  const RETRY_MILLISECONDS = 4000;
  const byId = (id) => document.getElementById(id);

  let latest = null; // The newest account of the fits and jobs.
  let received = null; // When the last one to arrive was true.
  let shown = null; // The tab on show, as { id, kind }.
  let fallback = "data"; // Where to go when that tab disappears.
  let watched = new Map(); // For each job that was last seen running, where its fault belongs if not at its own control.
  let requested = null; // What the tab on show was last drawn from.
  let pollTimer = null;

  // Each fit's red line outlives a reload, so the comparison follows it still.
  dashboard.solutions = JSON.parse(sessionStorage.getItem("genreg-solutions") ?? "{}");

  function receive(activity) {
    received = activity.at;
    if (activity.opening) {
      const { fit, tab, solution } = activity.opening;
      if (fit && /^\d+$/.test(solution)) dashboard.solutions[fit] = Number(solution);
      [latest, shown, requested, fallback, watched] = [activity, null, null, "data", new Map()];
      prepare();
      watched.set(fit, null);
      return fit ?? tab ?? activity.fits.at(-1)?.id;
    }
    if (activity.analysis !== latest.analysis) return null;
    if (activity.at >= latest.at) latest = activity;
    if (activity.launched) watched.set(activity.launched, activity.origin ?? null);
    return activity.origin ? null : activity.launched;
  }

  function prepare() {
    const item = (label, action) => GenReg.menuItem(label, action);
    const refill = (action) => () => dashboard.send({ store: "fit-command", action });
    const more = GenReg.button("⋯", "");
    more.ariaLabel = more.dataset.help = "More for this fit";
    const items = () => [
      item("Score a New File…", dashboard.actions.chooseFileToScore),
      item("Relaunch with Active Effects", refill("relaunch")),
      item("Copy Settings to the Form", refill("recall")),
      item("Rename…", () => dashboard.actions.renameFit(shown.id)),
      item("Remove…", () => dashboard.actions.removeFit(shown.id)),
    ];
    byId("fit-menu").replaceChildren(GenReg.menu(more, items));
    dashboard.markColumns([]);
    dashboard.forgetCommands();
    // Plotly is large. Loading it while the user fills in the form keeps it out of the first Go.
    setTimeout(() => GenReg.attempt(dashboard.loadPlotly), 500);
  }

  dashboard.loadPlotly = () => GenReg.loadPlotly(`${dashboard.root}report/plotly.js`);

  function followJobs() {
    for (const job of latest.jobs) {
      if (job.active) watched.set(job.fit_id, watched.get(job.fit_id) ?? null);
      else if (watched.has(job.fit_id)) {
        if (job.error) dashboard.showFault({ message: job.error, field: watched.get(job.fit_id) ?? job.field });
        if (job.state === "cancelled") GenReg.toast("Cancelled the fit");
        watched.delete(job.fit_id);
      }
    }
    clearTimeout(pollTimer);
    const first = latest.jobs.find((job) => job.active);
    // The server holds each request until the job ends or a moment has passed. A lost request is sent again.
    const poll = () => {
      if (!byId("tabs")) return;
      dashboard.post("poll", { job: first.id });
      pollTimer = setTimeout(poll, RETRY_MILLISECONDS);
    };
    if (first) pollTimer = setTimeout(poll, 20);
  }

  function listTabs(hasScatter) {
    const finished = new Set(latest.fits.map((fit) => fit.id));
    const jobs = latest.jobs.filter((job) => job.active && !finished.has(job.fit_id));
    const progress = (job) => (job.state === "queued" ? "Queued" : `Fitting ${Math.floor(100 * job.fraction)}%`);
    return [
      { id: "data", kind: "data", label: "Data" },
      hasScatter && { id: "scatter", kind: "scatter", label: "Scatterplot" },
      latest.fits.length > 1 && { id: "comparison", kind: "comparison", label: "Model Comparison" },
      ...latest.fits.map((fit) => ({ id: fit.id, kind: "fit", label: fit.name })),
      ...jobs.map((job) => ({ id: job.fit_id, kind: "job", label: progress(job) })),
    ].filter(Boolean);
  }

  function paintJob(job) {
    const seconds = Math.floor(job.seconds);
    byId("job-title").textContent = job.state === "queued" ? "Waiting to start" : "Fitting the model";
    byId("job-time").textContent = `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")}`;
    byId("job-progress").value = job.fraction;
    byId("job-stage").textContent = job.stage || "Starting";
  }

  function placeReport(fit) {
    const report = byId("report");
    if (report.dataset.reportUrl === fit.url) return;
    if (fit.id in dashboard.solutions) report.dataset.solution = dashboard.solutions[fit.id];
    else delete report.dataset.solution;
    report.dataset.reportUrl = fit.url;
    dashboard.markColumns([]);
  }

  // The report carries the fit's name, so it is mounted afresh when that changes.
  function reopenReport(tab) {
    delete byId("report").dataset.reportUrl;
    setTimeout(() => shown.id === tab.id && show(tab));
  }

  function show({ id, kind }) {
    dashboard.shownTab = id;
    for (const pane of document.querySelectorAll(".panes > .pane")) pane.hidden = pane.id !== `pane-${kind}`;
    if (kind === "fit") placeReport(latest.fits.find((fit) => fit.id === id));
    const place = kind === "fit" || kind === "job" ? { fit: id, solution: dashboard.solutions[id] } : { tab: id };
    dashboard.writeAddress({ analysis: latest.analysis, ...place });
    if (kind === "data" && !dashboard.get("data-shown").data) dashboard.set("data-shown", { data: true });
    if (kind !== "job") fallback = id;
  }

  callbacks.arrangeTabs = (activity, scatterPair, clicked) => {
    const { no_update } = window.dash_clientside;
    const fresh = activity.at !== received;
    const wanted = fresh ? receive(activity) : null;
    if (fresh) followJobs();
    const tabs = listTabs(Boolean(scatterPair));
    const candidates = [wanted, clicked, fallback, latest.fits.at(-1)?.id, "data"];
    const tab = candidates.map((id) => tabs.find((each) => each.id === id)).find(Boolean);
    const moved = tab.id !== shown?.id || tab.kind !== shown.kind;
    if (moved) show(tab);
    else if (tab.kind === "fit" && tab.label !== shown.label) reopenReport(tab);
    shown = tab;
    if (tab.kind === "job") paintJob(latest.jobs.find((job) => job.fit_id === tab.id));
    const subject = JSON.stringify([tab.id, latest.fits, scatterPair]);
    if (subject !== requested && ["comparison", "scatter"].includes(tab.kind))
      dashboard.send({ store: `${tab.kind}-request` });
    requested = subject;
    document.title = `${latest.name} · GenReg`;
    return [tabs, tab.id === clicked ? no_update : tab.id];
  };

  function noteSolution({ detail }) {
    const fit = latest?.fits.find((each) => each.url === detail.url);
    if (!fit) return;
    dashboard.solutions[fit.id] = detail.solution;
    if (detail.settled !== false) sessionStorage.setItem("genreg-solutions", JSON.stringify(dashboard.solutions));
  }
  document.addEventListener("genreg:ready", noteSolution);
  document.addEventListener("genreg:solution", noteSolution);
  document.addEventListener("genreg:selection", ({ detail }) => byId("tabs") && dashboard.markColumns(detail.columns));

  const nameOf = (id) => latest.fits.find((fit) => fit.id === id).name;
  Object.assign(dashboard.actions, {
    showTab: (id) => dashboard.set("tabs", { value: id }),
    renameFit(fit) {
      const ask = { title: "Rename this fit", verb: "Rename", entry: nameOf(fit) };
      dashboard.send({ store: "fit-command", action: "rename", fit, ask });
    },
    removeFit(fit) {
      const ask = {
        title: `Remove ${nameOf(fit)}?`,
        text: "Its shared links stop working. The data stays.",
        verb: "Remove",
      };
      dashboard.send({ store: "fit-command", action: "remove", fit, ask });
    },
    saveReport() {
      const { reportUrl, shownSolution } = byId("report").dataset;
      const name = dashboard.get("share-rows").value ? "html_rows" : "html";
      GenReg.el("a", { href: `${reportUrl}/export/${name}?solution=${shownSolution}`, download: true }).click();
    },
  });
})(window.dashboard, window.dash_clientside.workspace, window.GenReg);
