// The Prediction Profiler. It remembers only what the user has set, so that settings outlast a move of the red line.
(function (GenReg) {
  "use strict";
  const { el, button, setText, legendKey } = GenReg;

  const MOST_PINNED = 12;
  const PADDING = 0.06;
  const LEAST_FILLED = 0.45;
  const FOUND = { max: "These settings give the highest prediction", min: "These settings give the lowest prediction" };

  class Profiler {
    constructor(element, context) {
      Object.assign(this, { settings: new Map(), held: new Set(), pinned: [], panels: new Map(), goal: null, edits: 0 });
      this.asker = GenReg.asker(element, context, () => this.#question(), (answer, sent) => this.#answered(answer, sent));
      this.title = el("div", { class: "label" });
      this.readouts = el("div", { class: "gr-readouts", "aria-live": "polite" });
      this.grid = el("div", { class: "gr-profiles gr-fades" });
      this.notes = el("div", { class: "gr-captions" });
      this.verdict = el("p", { class: "hint gr-profiler-verdict", role: "status" });
      const result = el("div", { class: "gr-fades" }, this.title, this.readouts);
      const top = el("div", { class: "gr-widget-bar" }, result, el("div", {}, this.#controls(), this.verdict));
      element.append(top, this.asker.failure, this.grid, this.notes);
    }

    #controls() {
      const aim = (event) => {
        event.preventDefault();
        const target = this.target.value.trim() ? Number(this.target.value) : NaN;
        this.target.ariaInvalid = String(!Number.isFinite(target));
        if (Number.isFinite(target)) this.#edited(target);
        else setText(this.verdict, "Type the number to aim at.");
      };
      this.target = el("input", { class: "input small", inputmode: "decimal", placeholder: "Target", "aria-label": "Target" });
      this.level = el("select", { class: "input small", "aria-label": "Level to aim for", hidden: true, onchange: () => this.#edited() });
      this.adder = el("select", { class: "input small", "aria-label": "Show another predictor", hidden: true });
      this.adder.onchange = () => this.#add(this.data.others[this.adder.selectedIndex - 1]);
      const searches = [button("Maximize", "small", () => this.#edited("max")), button("Minimize", "small", () => this.#edited("min"))];
      const match = el("button", { class: "button small", type: "submit" }, "Match Target");
      const reset = button("Reset", "quiet small", () => this.#reset());
      return el("form", { class: "gr-widget-controls", onsubmit: aim }, this.adder, this.level, searches, this.target, match, reset);
    }

    get quantity() {
      return this.data.quantity;
    }

    set(column, value) {
      this.settings.set(column, value);
      this.#add(column);
    }

    hold(column, held) {
      if (held) this.held.add(column);
      else this.held.delete(column);
    }

    released() {
      this.#paint(this.data);
    }

    // A predictor that the user has touched stays in view as long as it is active.
    #add(column) {
      this.pinned = [...this.pinned.filter((other) => other !== column), column].slice(-MOST_PINNED);
      this.#edited();
    }

    #edited(goal = null) {
      Object.assign(this, { goal, edits: this.edits + 1 });
      setText(this.verdict, goal === null ? "" : "Searching…");
      this.asker.ask();
    }

    #reset() {
      Object.assign(this, { settings: new Map(), held: new Set(), pinned: [] });
      this.#edited();
    }

    #question() {
      this.askedAt = this.edits;
      const level = this.data.levels[this.level.selectedIndex] ?? null;
      return { settings: Object.fromEntries(this.settings), pinned: this.pinned, held: [...this.held], goal: this.goal, level };
    }

    #answered(answer, { goal }) {
      if (goal !== null) {
        if (this.askedAt !== this.edits) return; // the user has moved on
        this.goal = null;
        for (const [column, value] of answer.settings) this.settings.set(column, value);
        const missed = "The target is out of reach. These settings come nearest";
        setText(this.verdict, `${FOUND[goal] ?? (answer.reached ? "These settings meet the target" : missed)} within the ranges.`);
      }
      this.#paint(answer);
    }

    update(data) {
      const untouched = !this.settings.size && !this.pinned.length && this.goal === null && !(this.level.length > data.readouts.length);
      if (this.goal === null) setText(this.verdict, "");
      if (untouched) this.#paint(data);
      this.asker.moved(!untouched);
    }

    // The axis holds still while the curves fit it, so that their movement can be seen.
    #yRange([low, high]) {
      const dragging = [...this.panels.values()].some((panel) => panel.chart.dragging);
      const padding = PADDING * (high - low || Math.abs(high) * 4 || 1);
      const [from, to] = this.yRange ?? [Infinity, -Infinity];
      if (low > from && high < to && (dragging || low === high || high - low > LEAST_FILLED * (to - from))) return this.yRange;
      return dragging ? [Math.min(from, low - padding), Math.max(to, high + padding)] : [low - padding, high + padding];
    }

    #paint(data) {
      this.#fillMenus(data);
      this.data = data;
      this.yRange = this.#yRange(data.window);
      setText(this.title, data.quantity);
      this.readouts.replaceChildren(...data.readouts.map(readout));
      GenReg.setParagraphs(this.notes, data.notes, "p");
      this.grid.style.setProperty("--panels", data.panels.length);
      const previous = this.panels;
      this.panels = new Map(data.panels.map((one) => [one.column, previous.get(one.column) ?? new GenReg.ProfilePanel(one, this)]));
      for (const [column, panel] of previous) {
        if (this.panels.has(column)) continue;
        panel.chart.destroy();
        panel.element.remove();
      }
      [...this.panels.values()].forEach(({ element }, place) => {
        if (this.grid.children[place] !== element) this.grid.insertBefore(element, this.grid.children[place] ?? null);
      });
      for (const one of data.panels) {
        const value = this.settings.has(one.column) ? this.settings.get(one.column) : one.setting;
        this.panels.get(one.column).update(one, value, this.held.has(one.column), this.yRange, data.readouts);
      }
    }

    #fillMenus({ levels, others }) {
      const options = (labels) => labels.map((label) => el("option", {}, label));
      if (!this.data) {
        this.level.append(...options(levels));
        Object.assign(this.level, { selectedIndex: levels.length - 1, hidden: !levels.length });
      }
      if (JSON.stringify(others) === JSON.stringify(this.data?.others)) return;
      this.adder.replaceChildren(...options(["Show another…", ...others]));
      this.adder.hidden = !others.length;
    }

    destroy() {
      for (const panel of this.panels.values()) panel.chart.destroy();
    }
  }

  function readout({ name, colour, text, limits }) {
    const label = name !== "" && el("span", { class: "gr-readout-name" }, legendKey(colour), name);
    return el("div", { class: "gr-readout" }, label, el("b", {}, text || "Undefined"), el("span", { class: "hint" }, limits));
  }

  GenReg.widgets.profiler = (element, context) => new Profiler(element, context);
})(window.GenReg);
