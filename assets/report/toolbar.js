// The bar that stays above the report: the Solution ID, the list of sections and the Export menu.
(function (GenReg) {
  "use strict";
  const { el, icon, button, menu, menuItem, toast, setText } = GenReg;

  const STANDINGS = { best: ["Best", "success"], green: ["Green zone", "success"], yellow: ["Yellow zone", "warning"] };

  const grouped = (entries, item) =>
    [...Map.groupBy(entries, ({ group }) => group)].map(([group, members]) =>
      el("div", {}, el("div", { class: "eyebrow" }, group), members.map(item)),
    );

  class Toolbar {
    constructor(report) {
      this.report = report;
      const { title, count } = report.overview;
      const sections = menu(button(["Sections", icon("down")], "quiet"), () => this.#sectionList());
      const exports = menu(button(["Export", icon("down")], "quiet"), () => this.#exportList());
      this.element = el(
        "div",
        { class: "gr-toolbar" },
        el("h2", {}, title),
        count > 1 && this.#solutionControls(),
        sections,
        exports,
      );
    }

    #solutionControls() {
      const { report } = this;
      const { count, initial, help } = report.overview;
      const range = { min: 0, max: count - 1 };
      this.field = el("input", {
        class: "input",
        type: "number",
        "aria-label": "Solution ID",
        ...range,
        onchange: () => this.#typed(),
      });
      this.slider = el("input", { type: "range", "aria-label": "Move along the path", ...range });
      this.slider.addEventListener("input", () => report.setSolution(this.slider.valueAsNumber));
      this.slider.addEventListener("gotpointercapture", () => report.setDragging(true));
      this.slider.addEventListener("lostpointercapture", () => report.setDragging(false));
      this.standing = el("span", { class: "badge" });
      this.reset = button("Reset Solution", "", () => report.setSolution(initial));
      const label = el(
        "label",
        { class: "label" },
        el("span", { "data-help": help["Solution ID"] }, "Solution ID"),
        this.field,
      );
      return el(
        "div",
        { class: "gr-solution" },
        label,
        this.slider,
        el("span", { class: "gr-standing" }, this.standing),
        this.reset,
      );
    }

    #typed() {
      const { report, field } = this;
      if (field.value !== "" && field.checkValidity()) report.setSolution(field.valueAsNumber);
      else toast(`Choose a Solution ID from 0 to ${field.max}.`, { error: true });
      this.showSolution();
    }

    showSolution() {
      if (!this.field) return;
      const {
        solution,
        overview: { best, zones },
      } = this.report;
      this.field.value = this.slider.value = solution;
      const [label, tone] = STANDINGS[solution === best ? "best" : zones[solution]] ?? ["", ""];
      setText(this.standing, label);
      this.standing.className = `badge ${tone}`;
      this.standing.hidden = !label;
    }

    #sectionList() {
      const { report } = this;
      const list = el("div", { class: "gr-section-list" });
      const fill = () => {
        const words = finder.value.toLowerCase().split(/\s+/);
        const found = report.sections.filter(({ title, help }) =>
          words.every((word) => `${title} ${help}`.toLowerCase().includes(word)),
        );
        const item = ({ title, open }) => menuItem(title, () => report.openSection(title), open ? "open" : null);
        const groups = grouped(found, item);
        list.replaceChildren(
          ...(groups.length ? groups : [el("p", { class: "gr-empty hint" }, "No section matches.")]),
        );
      };
      const onkeydown = (event) =>
        event.key === "Enter" && (event.preventDefault(), list.querySelector("button")?.click());
      const label = "Find a section";
      const finder = el("input", {
        class: "input",
        type: "search",
        placeholder: label,
        "aria-label": label,
        oninput: fill,
        onkeydown,
      });
      fill();
      return [finder, list];
    }

    #exportList() {
      const item = (entry) =>
        menuItem(entry.label, () => this.#download(entry), entry.filename.replace(/^.*(?=\.)/, ""));
      return [
        menuItem("Print or save as PDF", () => this.report.print()),
        ...grouped(this.report.overview.exports, item),
      ];
    }

    async #download({ name, filename }) {
      const { source, solution, sections } = this.report;
      toast(`Preparing ${filename}…`, { busy: true });
      const opened = sections.filter((section) => section.open).map((section) => section.title);
      GenReg.saveFile(filename, await source.exported(name, solution, opened));
      toast(`Saved ${filename}`);
    }
  }

  GenReg.Toolbar = Toolbar;
})(window.GenReg);
