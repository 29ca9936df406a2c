// A section that folds. While it is open it follows the red line.
(function (GenReg) {
  "use strict";
  const { el, icon } = GenReg;

  const waiting = () => el("p", { class: "gr-waiting hint" }, el("span", { class: "spinner" }), "Computing…");

  class Section {
    constructor(report, { title, group, opened, help }, open) {
      Object.assign(this, { report, title, group, help, usual: opened, shown: null, solution: null });
      this.blocks = new GenReg.BlockList(this.host);
      this.body = el("div", { class: "gr-section-body" }, waiting());
      const label = [
        icon("chevron"),
        el("span", { class: "gr-section-title" }, title),
        el("span", { class: "hint" }, help),
      ];
      this.toggle = el(
        "button",
        { type: "button", "aria-label": title, onclick: () => report.openSection(title, !this.open, false) },
        label,
      );
      const head = el("h3", { class: "gr-section-head" }, this.toggle, el("span", { class: "spinner" }));
      this.element = el("section", { class: "gr-section", "data-section": title }, head, this.body);
      this.inSight = true;
      this.watcher = new IntersectionObserver((changes) => (this.inSight = changes.at(-1).isIntersecting));
      this.watcher.observe(this.element);
      this.setOpen(open);
    }

    // All that a block may ask of the report.
    get host() {
      const { report, title } = this;
      return {
        title,
        selection: report.selection,
        colourOf: (term) => report.paths?.colourOf(term),
        pick: (term, event) => report.pick(term, event),
        select: (terms, revealed) => report.select(terms, revealed),
        setSolution: (solution) => report.setSolution(solution),
        isDragging: () => report.dragging,
        viewChanged: () => report.follower.sync(),
        query: (kind, params) => report.source.query({ solution: report.solution, section: title, kind, params }),
        wholeTable: async (table) => {
          const reply = await report.source.step({
            solution: report.solution,
            sections: [title],
            views: { [table]: { whole: true } },
          });
          return GenReg.unfolded(reply.sections[title].blocks ?? []).find(
            (block) => block.kind === "table" && block.title === table,
          );
        },
      };
    }

    get views() {
      const windowed = this.blocks.tables.filter((table) => table.request);
      return Object.fromEntries(windowed.map((table) => [table.title, table.request]));
    }

    get termTables() {
      return this.blocks.tables.filter((table) => table.payload.listsTerms);
    }

    // A table that has not been touched is asked for in the same way before and after it is first seen.
    get wanted() {
      const moved = Object.entries(this.views).filter(([, view]) => Object.values(view).some(Boolean));
      return JSON.stringify([this.report.solution, moved]);
    }

    setOpen(open) {
      this.open = open;
      this.toggle.ariaExpanded = String(open);
      this.body.hidden = !open;
      if (open && this.solution !== null && this.solution !== this.report.solution) this.setPending(true);
    }

    setPending(pending) {
      this.element.classList.toggle("gr-pending", pending && this.solution !== null);
      this.element.ariaBusy = String(pending);
    }

    show(reply) {
      const { blocks, study, error, savedAt } = reply.sections[this.title];
      this.early = null;
      this.blocks.update(blocks ?? []);
      if (study) this.study ??= new GenReg.Study(this.report, study);
      const content = blocks?.length ? this.blocks.element : study ? this.study.element : this.#excuse(error, savedAt);
      if (this.body.firstChild !== content) this.body.replaceChildren(content);
      this.element.dataset.solution = this.solution;
    }

    showEarly(estimates, key) {
      // What was shown is gone, so it must be fetched again even if the line goes back there.
      Object.assign(this, { early: key, shown: null, solution: -1 });
      this.setPending(true);
      for (const table of this.termTables) {
        const early = estimates.find(({ title }) => title === table.title);
        if (early) table.updateEarly(early);
      }
    }

    destroy() {
      this.watcher.disconnect();
      this.blocks.update([]);
    }

    #excuse(error, savedAt) {
      if (savedAt === undefined)
        return el("p", { class: error ? "notice warning" : "hint" }, error ?? "Nothing to show for this solution.");
      const goThere = GenReg.button(`Show Solution ${savedAt}`, "", () => this.report.setSolution(savedAt));
      return el(
        "div",
        { class: "gr-offer" },
        el("p", {}, `This file holds this section for Solution ${savedAt} only.`),
        goThere,
      );
    }
  }

  GenReg.Section = Section;
})(window.GenReg);
