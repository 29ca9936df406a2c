// Stands in for a section whose slow study has not been run: offers to run it, and shows how far it has come.
(function (GenReg) {
  "use strict";
  const { el, button, setText } = GenReg;

  const POLL_SECONDS = 0.3;
  const UNDER_WAY = ["queued", "running"];

  class Study {
    constructor(report, name) {
      Object.assign(this, { report, name, routes: report.overview.studies });
      this.element = el("div", { class: "gr-offer" });
      const running = this.routes?.running[name];
      if (running) this.#watch(async () => ({ id: running, state: "running", fraction: 0, stage: "" }));
      else this.#offer();
    }

    #offer(problem) {
      if (!this.routes) return this.element.append(el("p", {}, "The owner of this analysis has not run this yet."));
      const body = JSON.stringify({ name: this.name });
      const start = () => this.#watch(() => this.report.source.json(this.routes.startUrl, { method: "POST", body }));
      const invitation =
        "This refits the model many times, so it runs only when you ask. The result is saved with the fit.";
      this.element.replaceChildren(
        el("p", { class: problem ? "notice error" : null }, problem ?? invitation),
        button("Run", "primary", start),
      );
    }

    async #watch(start) {
      const { source } = this.report;
      const bar = el("progress", { class: "progress", max: 1, value: 0, "aria-label": "Progress" });
      const stage = el("span", { class: "hint" }, "Starting…");
      this.element.replaceChildren(el("div", { class: "gr-job" }, stage, bar));
      try {
        let job = await start();
        const address = `${this.routes.jobsUrl}/${job.id}`;
        this.element.append(button("Cancel", "", () => source.send(address, { method: "DELETE" })));
        while (UNDER_WAY.includes(job.state) && !this.report.destroyed) {
          bar.value = job.fraction;
          setText(stage, `${job.stage} · ${Math.floor(100 * job.fraction)}%`);
          job = await source.json(`${address}?wait=${POLL_SECONDS}`);
        }
        if (job.state === "done") this.report.studyEnded();
        else this.#offer(job.state === "failed" ? job.error : undefined);
      } catch (error) {
        this.#offer(error.message);
      }
    }
  }

  GenReg.Study = Study;
})(window.GenReg);
