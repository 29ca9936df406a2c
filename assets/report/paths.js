// The Solution Path and the Validation Plot, which share their horizontal axis.
(function (GenReg) {
  "use strict";
  const { el, button, setText, whole, plain } = GenReg;

  const PICKING_PIXELS = 7;
  const MOST_LABELS = 8;
  const LABEL_PIXELS = 15;

  const key = (style, label, help) =>
    el("span", { class: "gr-plot-key", "data-help": help }, el("i", { class: `gr-plot-key-${style}` }), label);

  class Paths {
    constructor(report, payload) {
      Object.assign(this, { report, payload, x: payload.x, zoom: null, wholePath: false, wholeCurve: false });
      this.spans = new Map(
        payload.terms.map(([term, trace, start, stop]) => [term, { trace: payload.path.data[trace], start, stop }]),
      );
      this.path = new GenReg.Stage(this, "Solution Path", payload.path, false);
      this.validation =
        payload.validation && new GenReg.Stage(this, "Validation Plot", payload.validation.figure, true);
      this.stages = [this.path, this.validation].filter(Boolean);
      this.element = el(
        "div",
        { class: "gr-plots" },
        this.stages.map((stage) => stage.element),
      );
      this.draw = GenReg.newestWins(() => GenReg.attempt(() => this.#draw()));
      this.#furnishPath();
      if (this.validation) this.#furnishValidation();
    }

    colourOf(term) {
      return this.spans.get(term)?.trace.line.color;
    }

    get xRange() {
      return this.zoom?.x ?? this.payload.ranges[this.extent].x;
    }

    get reachable() {
      return this.report.solutions.filter(
        (solution) => this.extent === "whole" || this.x[solution] <= this.payload.xEnd,
      );
    }

    #furnishPath() {
      const { report, path } = this;
      this.selected = button("", "quiet small", () => report.select([]));
      this.selected.hidden = true;
      path.foot.append(
        button("Select Nonzero Terms", "quiet small", (event) => report.selectByEstimate(true, event)),
        button("Select Zeroed Terms", "quiet small", (event) => report.selectByEstimate(false, event)),
        this.selected,
      );
      this.unzoom = button("Reset zoom", "quiet small", () => this.#setZoom(null));
      this.unzoom.hidden = true;
      const lengthen = GenReg.toggleButton("Whole path", (on) => {
        this.wholePath = on;
        this.showSolution();
      });
      lengthen.hidden = this.x.every((x) => x <= this.payload.xEnd);
      lengthen.dataset.help = "Also show the last solutions, whose large estimates would squash the rest.";
      path.tools.prepend(el("span", { class: "hint" }, this.payload.caption), this.unzoom, lengthen);
      path.canvas.addEventListener("click", (event) => {
        const term = this.#termAt(event);
        if (term !== undefined) report.pick(term, event);
        else if (!event.shiftKey) report.select([]);
      });
      path.canvas.addEventListener("pointermove", (event) => this.#hover(event));
      path.canvas.addEventListener("pointerleave", GenReg.hideTip);
    }

    #furnishValidation() {
      const {
        validation: { zones, spread, training, close, whole: all },
        help,
      } = this.payload;
      this.dot = this.validation.line.appendChild(el("div", { class: "gr-dot" }));
      const zoneNames = zones.map((zone) => `${zone[0].toUpperCase()}${zone.slice(1)} zone`);
      this.validation.foot.append(
        key("best", "Best", "The solution with the lowest value."),
        ...zones.map((zone, i) => key(zone, zoneNames[i], help[zoneNames[i]])),
        ...(spread ? [key("spread", "Spread of folds", "One standard error on each side of the folds' mean.")] : []),
        ...(training ? [key("validation", "Validation"), key("training", "Training")] : []),
      );
      if (all[1] - all[0] < 1.15 * (close[1] - close[0])) return;
      const toggle = GenReg.toggleButton("Whole curve", (on) => {
        this.wholeCurve = on;
        this.draw();
      });
      this.validation.tools.prepend(toggle);
    }

    // The axis grows to reach the unpenalized solution when that is shown, but never shrinks under the pointer.
    showSolution() {
      const beyond = this.wholePath || this.x[this.report.solution] > this.payload.xEnd;
      const extent = beyond || (this.report.dragging && this.extent === "whole") ? "whole" : "near";
      if (extent !== this.extent) this.draw();
      this.extent = extent;
      this.#moveLines();
    }

    #moveLines() {
      const { solution } = this.report;
      for (const stage of this.stages) stage.moveLine(solution);
      if (!this.validation) return;
      const value = this.payload.validation.criterion[solution];
      const [low, high] = this.#criterionRange;
      this.dot.hidden = value === null || value < low || value > high;
      this.dot.style.bottom = `${(100 * (value - low)) / (high - low)}%`;
    }

    get #criterionRange() {
      return this.payload.validation[this.wholeCurve ? "whole" : "close"];
    }

    showSelection() {
      const count = this.report.selection.size;
      this.selected.hidden = !count;
      setText(this.selected, `Clear ${whole(count)} selected`);
      this.draw();
    }

    #setZoom(zoom) {
      this.zoom = zoom;
      this.unzoom.hidden = !zoom;
      this.draw();
    }

    async #draw() {
      await this.report.plotlyLoaded;
      if (this.report.destroyed) return;
      const { path, validation, ranges } = this.payload;
      this.yRange = this.zoom?.y ?? ranges[this.extent].y;
      const ranged = (layout, y) => ({
        ...structuredClone(layout),
        xaxis: { ...layout.xaxis, range: [...this.xRange] },
        yaxis: { ...layout.yaxis, range: [...y] },
      });
      const layout = { ...ranged(path.layout, this.yRange), annotations: this.#labels() };
      await GenReg.drawFigure(this.path.canvas, { data: this.#traces(), layout }, { doubleClick: false });
      if (!this.listening) this.#listenToZoom();
      if (validation) {
        const figure = { data: validation.figure.data, layout: ranged(validation.figure.layout, this.#criterionRange) };
        await GenReg.drawFigure(this.validation.canvas, figure, { staticPlot: true });
      }
      this.#moveLines();
      this.element.dataset.drawn = "";
    }

    #listenToZoom() {
      const { canvas } = this.path;
      this.listening = true;
      canvas.on("plotly_doubleclick", () => this.#setZoom(null));
      canvas.on("plotly_relayout", (change) => {
        const { xaxis, yaxis } = canvas.layout;
        if (Object.keys(change).some((name) => name.includes(".range")))
          this.#setZoom({ x: [...xaxis.range], y: [...yaxis.range] });
      });
    }

    get #chosen() {
      return [...this.report.selection].filter((term) => this.spans.has(term));
    }

    #traces() {
      const { data } = this.payload.path;
      if (!this.report.selection.size) return data;
      const chosen = this.#chosen.map((term) => this.spans.get(term));
      const highlights = data.map((trace) => {
        const own = chosen.filter((span) => span.trace === trace);
        const joined = (values) => own.flatMap(({ start, stop }) => [...values.slice(start, stop), null]);
        const width = chosen.length <= MOST_LABELS ? 2.75 : trace.line.width + 0.5;
        return { ...trace, name: "selected", x: joined(trace.x), y: joined(trace.y), line: { ...trace.line, width } };
      });
      const faded = data.map((trace) => ({ ...trace, line: { ...trace.line, color: "#dde1e8" } }));
      return [...faded, ...highlights.filter((trace) => trace.x.length)];
    }

    // Names a few selected paths where they leave the plot, pushing apart those that would overlap.
    #labels() {
      const chosen = this.#chosen;
      if (chosen.length > MOST_LABELS) return [];
      const [low, high] = this.yRange;
      const gap = (LABEL_PIXELS * (high - low)) / (this.path.area.clientHeight || 200);
      const ends = chosen.map((term) => {
        const { trace, start, stop } = this.spans.get(term);
        let end = stop - 1;
        while (end > start && trace.x[end] > this.xRange[1]) end--;
        return { text: plain(term.length > 40 ? `${term.slice(0, 39)}…` : term), y: trace.y[end] };
      });
      let ceiling = high - gap;
      return ends
        .sort((a, b) => b.y - a.y)
        .map(({ text, y }, i) => {
          const at = Math.max(Math.min(y, ceiling), low + (ends.length - 1 - i) * gap);
          ceiling = at - gap;
          const look = {
            showarrow: false,
            bgcolor: "rgba(255,255,255,0.75)",
            borderpad: 0,
            font: { color: "#1b2430" },
          };
          return { text, xref: "paper", x: 1, xanchor: "right", y: at, yanchor: "bottom", yshift: 1, ...look };
        });
    }

    // Plotly finds points, not the lines between them, so the nearest path is found here.
    #termAt({ clientX, clientY }) {
      if (!this.yRange) return undefined;
      const box = this.path.area.getBoundingClientRect();
      if (clientX < box.left || clientX > box.right || clientY < box.top || clientY > box.bottom) return undefined;
      const [[left, right], [low, high]] = [this.xRange, this.yRange];
      const across = (x) => box.left + ((x - left) / (right - left)) * box.width - clientX;
      const down = (y) => box.bottom - ((y - low) / (high - low)) * box.height - clientY;
      let [nearest, least] = [undefined, PICKING_PIXELS];
      for (const [
        term,
        {
          trace: { x, y },
          start,
          stop,
        },
      ] of this.spans) {
        for (let i = start + 1; i < stop; i++) {
          const [x0, x1] = [across(x[i - 1]), across(x[i])];
          if (Math.min(x0, x1) > least || Math.max(x0, x1) < -least) continue;
          const distance = distanceFromOrigin(x0, down(y[i - 1]), x1, down(y[i]));
          if (distance < least) [nearest, least] = [term, distance];
        }
      }
      return nearest;
    }

    #hover(event) {
      const term = event.buttons ? undefined : this.#termAt(event);
      this.path.canvas.classList.toggle("gr-over-path", term !== undefined);
      const { clientX: x, clientY: y } = event;
      if (term === undefined) GenReg.hideTip();
      else GenReg.showTip(term, { left: x, right: x, top: y - 8, bottom: y + 14 });
    }

    destroy() {
      for (const stage of this.stages) GenReg.eraseFigure(stage.canvas);
    }
  }

  function distanceFromOrigin(x0, y0, x1, y1) {
    const [dx, dy] = [x1 - x0, y1 - y0];
    const along = GenReg.clamp(-(x0 * dx + y0 * dy) / (dx * dx + dy * dy) || 0, 0, 1);
    return Math.hypot(x0 + along * dx, y0 + along * dy);
  }

  GenReg.Paths = Paths;
})(window.GenReg);
