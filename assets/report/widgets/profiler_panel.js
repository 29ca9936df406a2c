// One predictor in the Prediction Profiler: its chart, and the field that holds its setting.
(function (GenReg) {
  "use strict";
  const { el, clamp, Chart } = GenReg;

  const DAY = 864e5;
  const KEY_STEPS = 40;
  const TIMED_BELOW_DAYS = 20;

  const isoOf = (days) => new Date(Math.round((days * DAY) / 1000) * 1000).toISOString();
  const onStep = (value, step) => Number((Math.round(value / step) * step).toPrecision(15));

  class Panel {
    // `profiler` has set(column, value), hold(column, held), released() and quantity.
    constructor(data, profiler) {
      Object.assign(this, { data, profiler, column: data.column });
      this.chart = new Chart(data.column, {
        move: (x) => this.#choose(data.levels ? this.data.labels[clamp(Math.round(x), 0, this.data.labels.length - 1)] : this.#snapped(x)),
        step: (size) => this.#choose(this.#stepped(size)),
        release: () => profiler.released(),
      });
      this.field = data.levels ? this.#levelField() : this.#numberField();
      this.field.ariaLabel = `Setting of ${data.column}`;
      this.held = el("input", { type: "checkbox", "aria-label": `Hold ${data.column}`, disabled: data.held });
      this.held.onchange = () => profiler.hold(this.column, this.held.checked);
      this.missing = data.takesMissing ? this.#missingBox() : null;
      this.fault = el("p", { class: "gr-profile-fault", role: "alert", hidden: true });
      const name = el("span", { class: "gr-profile-name", "data-help": data.column }, data.column);
      const save = GenReg.saveFigureMenu(`Profile of ${data.column}`, () => this.chart.figure(data.column, profiler.quantity));
      const hold = el("label", { "data-help": "Keep this setting when searching for the best ones." }, this.held, "Hold");
      const foot = el("div", { class: "gr-profile-foot" }, this.field, this.missing && el("label", {}, this.missing, "Missing"), hold);
      const head = el("div", { class: "gr-profile-head" }, name, save);
      this.element = el("div", { class: "gr-profile", "data-column": data.column }, head, this.chart.element, foot, this.fault);
    }

    #levelField() {
      const { levels } = this.data;
      const onchange = () => this.#choose(levels[this.field.selectedIndex]);
      return el("select", { class: "input small", onchange }, levels.map((level) => el("option", {}, level)));
    }

    get #timed() {
      return this.data.high - this.data.low <= TIMED_BELOW_DAYS;
    }

    #numberField() {
      const type = !this.data.date ? "text" : this.#timed ? "datetime-local" : "date";
      return el("input", { class: "input small", type, inputmode: "decimal", step: this.#timed && 1, onchange: () => this.#typed() });
    }

    #missingBox() {
      const onchange = () => this.#choose(this.missing.checked ? null : this.#known);
      return el("input", { type: "checkbox", "aria-label": `${this.column} is missing`, onchange });
    }

    get #known() {
      return this.lastKnown ?? this.#snapped((this.data.low + this.data.high) / 2);
    }

    #written(value) {
      const { date, step, low, high, levels } = this.data;
      if (levels || value === null) return value ?? "";
      if (date) return isoOf(value).slice(0, this.#timed ? 19 : 10);
      return String(value === low || value === high ? Number(value.toPrecision(8)) : onStep(value, step / 100));
    }

    #typed() {
      const { date, low, high, takesMissing } = this.data;
      const text = this.field.value.trim();
      if (!text && takesMissing && !this.field.validity.badInput) return this.#choose(null);
      const value = !text ? NaN : date ? Date.parse(this.#timed ? `${text}Z` : text) / DAY : Number(text);
      const end = [low, high].find((limit) => this.#written(limit) === text);
      if (end !== undefined || (value >= low && value <= high)) return this.#choose(end ?? value, true);
      this.#complain(`Enter ${date ? "a date" : "a number"} from ${this.#written(low)} to ${this.#written(high)}.`);
    }

    #complain(text) {
      this.fault.textContent = text;
      this.fault.hidden = !text;
      this.field.ariaInvalid = String(Boolean(text));
    }

    #snapped(x) {
      const { low, high, step, date } = this.data;
      return x <= low || x >= high ? clamp(x, low, high) : clamp(onStep(x, date && !this.#timed ? 1 : step), low, high);
    }

    #stepped(size) {
      const { levels, low, high, date } = this.data;
      if (levels) return levels[clamp(levels.indexOf(this.value) + size, 0, levels.length - 1)];
      return this.#snapped(this.#known + size * Math.max((high - low) / KEY_STEPS, date && !this.#timed ? 1 : 0));
    }

    #choose(value, typed = false) {
      const changed = value !== this.value;
      this.#show(value, !typed);
      this.#complain("");
      if (changed) this.profiler.set(this.column, value);
    }

    #show(value, rewrite) {
      const { levels, labels } = this.data;
      this.value = value;
      this.lastKnown = value ?? this.lastKnown;
      if (this.missing) this.missing.checked = value === null;
      if (levels) this.field.selectedIndex = levels.indexOf(value);
      else if (rewrite) this.field.value = this.#written(value);
      if (rewrite) this.#complain("");
      const at = levels ? labels.indexOf(value) : value;
      this.chart.mark(levels && at < 0 ? null : at, this.#written(value));
    }

    // `value` may be newer than the curves, while an answer is on its way.
    update(data, value, held, yRange, readouts) {
      this.data = data;
      this.held.checked = held || data.held;
      const curves = data.curves.map((curve, i) => ({ ...curve, name: readouts[i].name, colour: readouts[i].colour }));
      const dated = (days) => (this.#timed ? isoOf(days).slice(5, 16).replace("T", " ") : isoOf(days).slice(0, 10));
      const axis = data.levels
        ? { labels: data.labels, x: data.labels.map((_, i) => i), xRange: [-0.5, data.labels.length - 0.5] }
        : { x: data.x, xRange: [data.low, data.high], xText: data.date ? dated : undefined };
      this.chart.draw({ ...axis, yRange, curves, levels: readouts.length > 1 ? [] : readouts });
      // What is being typed, or was refused, stays in the field until the setting moves.
      this.#show(value, value !== this.value);
    }
  }

  GenReg.ProfilePanel = Panel;
})(window.GenReg);
