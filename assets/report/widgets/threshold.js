// A confusion matrix whose threshold can be dragged.
(function (GenReg) {
  "use strict";
  const { el, button, clamp, setText, legendKey } = GenReg;

  const KEY_STEP = 0.01;
  const SUGGESTIONS = [
    ["youden", "Best Balance", "The threshold with the largest sum of sensitivity and specificity."],
    ["f1", "Best F1", "The threshold with the largest F1."],
  ];

  class Threshold {
    constructor(element, context) {
      Object.assign(this, { context, views: [], threshold: null, guide: null });
      const question = () => ({ threshold: this.threshold, guide: !this.guide });
      this.asker = GenReg.asker(element, context, question, (answer) => this.#paint(answer));
      const snap = (x) => this.#set(Number(clamp(x, 0, 1).toFixed(3)));
      this.chart = new GenReg.Chart("Threshold", { move: snap, step: (size) => snap(this.threshold + size * KEY_STEP) });
      this.legend = el("div", { class: "gr-chart-legend" });
      this.note = el("p", { class: "hint" });
      this.tables = el("div", { class: "gr-threshold-tables gr-fades" });
      const save = GenReg.saveFigureMenu("Rates by Threshold", () => this.chart.figure("Threshold", "Rate"));
      const head = el("div", { class: "gr-profile-head" }, this.legend, save);
      const picker = el("div", {}, this.#controls(), el("div", { class: "gr-fades" }, head, this.chart.element, this.note));
      element.append(this.asker.failure, el("div", { class: "gr-threshold" }, picker, this.tables));
    }

    #controls() {
      this.field = el("input", { class: "input small", inputmode: "decimal", "aria-label": "Threshold value", onchange: () => this.#typed() });
      this.fault = el("span", { class: "gr-profile-fault", role: "alert", hidden: true }, "Enter a number from 0 to 1.");
      const suggestions = SUGGESTIONS.map(([measure, label, help]) => {
        const made = button(label, "small", () => this.guide && this.#set(this.guide.best[measure]));
        made.dataset.help = help;
        return made;
      });
      const reset = button("Reset", "quiet small", () => this.#set(this.initial));
      return el("div", { class: "gr-widget-controls" }, el("label", { class: "label" }, "Threshold", this.field), suggestions, reset, this.fault);
    }

    #typed() {
      const value = this.field.value.trim() ? Number(this.field.value) : NaN;
      if (value >= 0 && value <= 1) this.#set(value);
      else this.#complain(true);
    }

    #complain(refused) {
      this.fault.hidden = !refused;
      this.field.ariaInvalid = String(refused);
    }

    #set(threshold) {
      this.#complain(false);
      this.field.value = threshold;
      if (threshold === this.threshold) return;
      this.threshold = threshold;
      this.chart.mark(threshold, String(threshold));
      this.asker.ask();
    }

    update({ threshold }) {
      Object.assign(this, { initial: threshold, guide: null });
      if (this.threshold === null) this.field.value = this.threshold = threshold;
      this.asker.moved(true);
    }

    #paint({ tables, guide }) {
      tables.forEach((table, place) => {
        if (this.views[place]) return this.views[place].update(table);
        this.views[place] = this.context.block(table);
        this.tables.append(this.views[place].element);
      });
      if (!guide) return;
      this.guide = guide;
      this.legend.replaceChildren(...guide.curves.map(({ name, colour }) => el("span", {}, legendKey(colour), name)));
      setText(this.note, `Drag the line to move the threshold. The curves and suggestions are from the ${guide.set} rows.`);
      this.chart.draw({ xRange: [0, 1], yRange: [-0.02, 1.02], x: guide.x, curves: guide.curves });
      this.chart.mark(this.threshold, String(this.threshold));
    }

    destroy() {
      this.chart.destroy();
      for (const view of this.views) view.destroy?.();
    }
  }

  GenReg.widgets.threshold = (element, context) => new Threshold(element, context);
})(window.GenReg);
