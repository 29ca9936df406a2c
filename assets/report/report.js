// One fit's report. It holds the shown solution and the selected terms, and tells its parts when they change.
(function (GenReg) {
  "use strict";
  const { el, clamp, whole } = GenReg;

  const SETTLING_MILLISECONDS = 120;
  const LONGEST_WAIT_FOR_TABLES = 400;
  const remembered = new Map();
  let addressWasRead = false;

  class Report {
    constructor(element) {
      Object.assign(this, {
        element,
        url: element.dataset.reportUrl,
        sections: [],
        selection: new Set(),
        dragging: false,
      });
      this.source = GenReg.sourceOf(element.dataset);
      const inAddress = addressWasRead ? null : new URLSearchParams(location.search).get("solution");
      addressWasRead = true;
      this.asked = remembered.get(this.url)?.solution ?? element.dataset.solution ?? inAddress;
      this.failure = el("div", { class: "notice error gr-failure", role: "alert", hidden: true });
      this.root = el("div", { class: "gr-report" });
      element.replaceChildren(this.root);
      this.#open();
    }

    async #open() {
      this.root.replaceChildren(
        this.failure,
        el("p", { class: "gr-waiting gr-opening hint" }, el("span", { class: "spinner" }), "Opening the report…"),
      );
      this.showFailure(null);
      let overview, plots;
      try {
        [overview, plots] = await Promise.all([this.source.overview(), this.source.plots()]);
      } catch (error) {
        this.root.replaceChildren(this.failure);
        return this.showFailure(error, () => this.#open());
      }
      if (this.destroyed) return;
      this.overview = overview;
      this.solutions = overview.saved ?? [...Array(overview.count).keys()];
      this.solution = this.#nearest(
        /^\d+$/.test(this.asked) ? Number(this.asked) : (overview.savedAt ?? overview.initial),
      );
      const tablesShown = new Promise((resolve) => {
        this.afterFirstPaint = () => requestAnimationFrame(() => setTimeout(resolve));
        setTimeout(resolve, LONGEST_WAIT_FOR_TABLES);
      });
      this.plotlyLoaded = GenReg.loadPlotly(overview.plotlyUrl, tablesShown);
      this.#build(plots);
      this.#showSolution();
      this.#announce("ready", { solution: this.solution });
    }

    #build(plots) {
      const open = remembered.get(this.url)?.open;
      this.head = new GenReg.Head(this);
      this.toolbar = new GenReg.Toolbar(this);
      this.paths = plots && new GenReg.Paths(this, plots);
      this.follower = new GenReg.Follower(this);
      this.sections = this.overview.sections.map(
        (part) => new GenReg.Section(this, part, open ? open.has(part.title) : part.opened),
      );
      const groups = [];
      for (const [group, members] of Map.groupBy(this.sections, (section) => section.group)) {
        const card = el("div", { class: "card" });
        card.append(...members.map((section) => section.element));
        if (group === "Overview") this.head.notes.append(el("div", { class: "gr-overview" }, card));
        else groups.push(el("div", { class: "gr-group" }, el("div", { class: "eyebrow" }, group), card));
      }
      const top = el("div", { class: "card gr-top" }, this.paths?.element, this.head.statistics);
      const content = el("div", { class: "gr-content" }, this.head.notes, top, groups, this.#footnotes());
      this.root.replaceChildren(this.toolbar.element, this.failure, el("div", { class: "gr-scroll" }, content));
      this.#makeRoomForSlot();
    }

    #footnotes() {
      const { withheld, saved, count } = this.overview;
      const notes = [
        withheld && `Sections that show single rows of the data are left out (${withheld}).`,
        saved?.length < count &&
          `To stay small, this file holds ${whole(saved.length)} of the ${whole(count)} solutions.`,
      ];
      return notes.filter(Boolean).map((note) => el("p", { class: "hint gr-footnote" }, note));
    }

    // The workspace lays its own buttons over the end of the toolbar.
    #makeRoomForSlot() {
      this.watcher = new ResizeObserver(() => {
        const slot = this.element.closest(".gr-frame")?.querySelector(".gr-slot");
        this.toolbar.element.style.setProperty("--slot-width", `${slot?.offsetWidth ?? 0}px`);
        if (this.visible && !this.wasVisible) this.#writeAddress();
        this.wasVisible = this.visible;
      });
      for (const watched of [this.element, this.element.closest(".gr-frame")?.querySelector(".gr-slot")]) {
        if (watched) this.watcher.observe(watched);
      }
    }

    get visible() {
      return Boolean(this.overview) && this.root.offsetWidth > 0;
    }

    #nearest(wanted) {
      return this.solutions.reduce((best, solution) =>
        Math.abs(solution - wanted) < Math.abs(best - wanted) ? solution : best,
      );
    }

    setSolution(wanted) {
      if (!this.overview) return void (this.asked = wanted);
      const solution = this.#nearest(wanted);
      if (solution === this.solution) return;
      this.solution = solution;
      this.#showSolution();
      this.#announce("solution", { solution, settled: !this.dragging });
    }

    step(steps) {
      this.setSolution(
        this.solutions[clamp(this.solutions.indexOf(this.solution) + steps, 0, this.solutions.length - 1)],
      );
    }

    setDragging(dragging) {
      this.dragging = dragging;
      this.head.holdStill(dragging);
      this.root.classList.toggle("gr-dragging", dragging);
      if (dragging) return;
      for (const table of this.#openTables) table.paint();
      this.#showSolution();
      this.#announce("solution", { solution: this.solution, settled: true });
    }

    #showSolution() {
      this.follower.sync();
      this.element.dataset.shownSolution = this.solution;
      this.toolbar.showSolution();
      this.paths?.showSolution();
      this.#remember();
      // Browsers limit how often a page may change its address.
      clearTimeout(this.settling);
      if (!this.dragging) this.settling = setTimeout(() => this.#writeAddress(), SETTLING_MILLISECONDS);
    }

    #writeAddress() {
      if (this.destroyed || !this.visible) return;
      const address = new URL(location);
      if (this.overview.count > 1) address.searchParams.set("solution", this.solution);
      else address.searchParams.delete("solution");
      if (address.href !== location.href) history.replaceState(history.state, "", address);
    }

    #remember() {
      const open = new Set(this.sections.filter((section) => section.open).map((section) => section.title));
      remembered.set(this.url, { solution: this.solution, open });
    }

    painted(solution) {
      this.element.dataset.paintedSolution = solution;
      this.afterFirstPaint?.();
      this.afterFirstPaint = null;
    }

    openSection(title, open = true, scroll = true) {
      const section = this.sections.find((candidate) => candidate.title === title);
      if (!section) return;
      section.setOpen(open);
      this.#remember();
      this.follower.sync();
      if (!scroll) return;
      section.toggle.focus({ preventScroll: true });
      section.element.scrollIntoView({ block: "start" });
    }

    studyEnded() {
      // A study may add columns to tables outside its own section.
      this.source.forget();
      for (const section of this.sections) section.shown = null;
      this.follower.sync();
    }

    pick(term, { shiftKey, ctrlKey, metaKey }) {
      const others = [...this.selection].filter((selected) => selected !== term);
      const adds = shiftKey || ctrlKey || metaKey;
      const removes = this.selection.has(term) && (adds || !others.length);
      this.select(removes ? others : [...(adds ? others : []), term], removes ? undefined : term);
    }

    select(terms, revealed) {
      if (!terms.length && !this.selection.size) return;
      this.selection.clear();
      for (const term of terms) this.selection.add(term);
      for (const section of this.sections) section.blocks.showSelection(section.open ? revealed : undefined);
      this.paths?.showSelection();
      const columns = this.overview.terms.flatMap((term, i) =>
        this.selection.has(term) ? this.overview.termColumns[i] : [],
      );
      this.#announce("selection", { terms: [...this.selection], columns: [...new Set(columns)] });
    }

    async selectByEstimate(nonzero, { shiftKey }) {
      const bits = atob((await this.source.step({ solution: this.solution, nonzero: true })).nonzero);
      const isNonzero = (i) => Boolean(bits.charCodeAt(i >> 3) & (128 >> (i & 7)));
      // An intercept is made of no column, and is neither kept nor zeroed by the penalty.
      const terms = this.overview.terms.filter(
        (_, i) => this.overview.termColumns[i].length && isNonzero(i) === nonzero,
      );
      if (!terms.length) GenReg.toast(`This solution has no ${nonzero ? "nonzero" : "zeroed"} terms.`);
      this.select(shiftKey ? [...this.selection, ...terms] : terms, terms[0]);
    }

    showFailure(error, retry) {
      if (!error && this.failure.hidden) return;
      this.failure.hidden = !error;
      this.root.classList.toggle("gr-cut-off", Boolean(error));
      if (error)
        this.failure.replaceChildren(el("span", {}, error.message), GenReg.button("Try again", "small", retry));
    }

    get #openTables() {
      return this.sections.filter((section) => section.open).flatMap((section) => section.blocks.tables);
    }

    async print() {
      await Promise.all(this.#openTables.map((table) => table.fetchForPrint()));
      window.print();
    }

    setPrinting(printing) {
      this.root.classList.toggle("gr-printing", printing);
      const { response, count } = this.overview;
      this.toolbar.element.dataset.printed = `Response: ${response}${count > 1 ? ` · Solution ID ${this.solution}` : ""}`;
      for (const table of this.#openTables) table.setPrinting(printing);
      for (const figure of this.root.querySelectorAll(".js-plotly-plot")) GenReg.refit(figure);
    }

    #announce(name, detail) {
      this.element.dispatchEvent(
        new CustomEvent(`genreg:${name}`, { bubbles: true, detail: { url: this.url, ...detail } }),
      );
    }

    destroy() {
      this.destroyed = true;
      this.watcher?.disconnect();
      this.paths?.destroy();
      for (const section of this.sections) section.destroy();
      this.root.remove();
      delete this.element.dataset.shownSolution;
      delete this.element.dataset.paintedSolution;
    }
  }

  GenReg.Report = Report;
})(window.GenReg);
