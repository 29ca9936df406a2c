// Keeps the headline and the open sections in step with the red line.
//
// Two lanes each keep one request in flight. The fast one carries the default sections (during a drag, those in
// sight), or only the estimates where the fit is heavy; the slow one carries the rest, where it can when the pointer
// rests. Numbers that would lag noticeably are blanked until theirs arrive.
(function (GenReg) {
  "use strict";
  const { newestWins } = GenReg;

  const PATIENCE = 300;
  const HEAVY_MILLISECONDS = 90;
  const REST_MILLISECONDS = 120;
  const COSTS_REMEMBERED = 3;
  const LIGHT_MILLISECONDS = 30;
  const READ_AHEAD = 150;

  class Follower {
    constructor(report) {
      this.report = report;
      this.costs = [];
      this.fast = newestWins(() => this.#guarded(() => (this.heavy ? this.#fetchEstimates() : this.#fetchParts(true))));
      this.slow = newestWins(() => this.#guarded(() => this.#fetchParts(false)));
      report.paths?.element.addEventListener("pointermove", newestWins(() => this.#readAhead()));
    }

    // One slow answer may be bad luck; several in a row are the fit's size.
    get heavy() {
      const slow = this.costs.length > 1 && Math.min(...this.costs) > HEAVY_MILLISECONDS;
      return this.report.overview.heavy || slow;
    }

    // The headline and the sections are all parts: each knows what it wants, and what it shows.
    get behind() {
      return [this.report.head, ...this.report.sections.filter((section) => section.open)].filter(
        (part) => part.shown !== part.wanted,
      );
    }

    sync() {
      const heavy = this.heavy;
      this.fast();
      clearTimeout(this.resting);
      const unseen = this.report.dragging && !this.behind.some((part) => !part.usual && part.inSight);
      if (heavy || unseen) this.resting = setTimeout(this.slow, REST_MILLISECONDS);
      else this.slow();
      for (const part of [this.report.head, ...this.report.sections]) {
        if (part.solution === this.report.solution && part.shown !== null) part.setPending(false);
        else if (part.open !== false) this.#expect(part, heavy);
      }
    }

    #expect(part, heavy) {
      if (heavy) return part.setPending(true);
      part.timer ??= setTimeout(() => {
        part.timer = null;
        if (part.solution !== this.report.solution) part.setPending(true);
      }, PATIENCE);
    }

    async #guarded(fetching) {
      if (this.report.destroyed) return;
      try {
        await fetching();
      } catch (error) {
        for (const part of this.behind) part.setPending(true);
        this.report.showFailure(error, () => this.sync());
      }
    }

    async #fetchParts(fast) {
      const { report } = this;
      const watched = (part) => part.inSight || !report.dragging;
      const parts = this.behind.filter((part) => (part.usual && !this.heavy && watched(part)) === fast);
      const first = parts.filter(this.heavy ? (part) => part.usual : watched);
      const batch = first.length ? first : parts;
      if (!batch.length) return;
      const { solution } = report;
      const wanted = batch.map((part) => part.wanted);
      const ask = this.#ask(batch, solution);
      const began = performance.now();
      const reply = await report.source.step(ask);
      if (report.destroyed) return;
      const tooLate = solution !== report.solution && (this.heavy || performance.now() - began > PATIENCE);
      if (ask.head) this.costs = [...this.costs, reply.milliseconds].slice(-COSTS_REMEMBERED);
      report.showFailure(null);
      if (!tooLate) batch.forEach((part, i) => this.#paint(part, reply, solution, wanted[i]));
      if (ask.head && !tooLate) report.painted(solution);
      if (this.behind.length) this.sync();
    }

    #ask(parts, solution) {
      const sections = parts.filter((part) => part !== this.report.head);
      const titles = sections.map(({ title }) => title);
      return { solution, head: parts.includes(this.report.head), sections: titles, views: views(sections) };
    }

    // While the pointer is over the plots of a light fit, fetches what a drag would ask for next, nearest first.
    async #readAhead() {
      const { report } = this;
      const light = () => !report.overview.heavy && Math.min(...this.costs) < LIGHT_MILLISECONDS;
      while (!report.destroyed && light() && (report.dragging || report.paths.element.matches(":hover"))) {
        const parts = [report.head, ...report.sections].filter((part) => part.usual && part.inSight && part.open !== false);
        const next = report.solutions
          .toSorted((a, b) => Math.abs(a - report.solution) - Math.abs(b - report.solution))
          .slice(0, READ_AHEAD)
          .map((solution) => this.#ask(parts, solution))
          .find((ask) => !report.source.knows(ask));
        // A failure is reported when the solution is really wanted.
        if (!next || !(await report.source.step(next).catch(() => null))) return;
      }
    }

    #paint(part, reply, solution, wanted) {
      clearTimeout(part.timer);
      Object.assign(part, { timer: null, solution, shown: wanted });
      part.setPending(false);
      part.show(reply);
    }

    async #fetchEstimates() {
      const { report } = this;
      const { solution } = report;
      const sections = this.behind.filter(
        (part) => part.usual && part.termTables?.length && part.solution !== solution,
      );
      const key = JSON.stringify([solution, views(sections)]);
      if (!sections.length || sections.every((section) => section.early === key)) return;
      const { estimates } = await report.source.step({ solution, estimates: true, views: views(sections) });
      for (const section of sections) {
        if (section.shown !== section.wanted) section.showEarly(estimates, key);
      }
      report.painted(solution);
    }
  }

  const views = (sections) => Object.assign({}, ...sections.map((section) => section.views));

  GenReg.Follower = Follower;
})(window.GenReg);
