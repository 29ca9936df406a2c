// One of the two plots, with the red line over it. The line is a plain element, so moving it redraws nothing.
(function (GenReg) {
  "use strict";
  const { el, clamp } = GenReg;

  const RED = "#d62728";

  // Where the axis doubles back, several solutions lie under the pointer: take the one nearest the current one.
  function solutionAt(position, x, candidates, current) {
    const distance = (solution) => Math.abs(x[solution] - position);
    const crossed = [];
    for (let i = 1; i < candidates.length; i++) {
      const [a, b] = [candidates[i - 1], candidates[i]];
      if ((x[a] - position) * (x[b] - position) <= 0) crossed.push(distance(a) <= distance(b) ? a : b);
    }
    const least = Math.min(...candidates.map(distance));
    const choices = crossed.length ? crossed : candidates.filter((solution) => distance(solution) === least);
    return choices.reduce((best, solution) =>
      Math.abs(solution - current) < Math.abs(best - current) ? solution : best,
    );
  }

  class Stage {
    constructor(paths, title, { layout }, dragsAnywhere) {
      Object.assign(this, { paths, report: paths.report, margin: layout.margin });
      const { l, r, t, b } = layout.margin;
      const slider = { role: "slider", tabindex: 0, "aria-valuemin": 0, "aria-valuemax": paths.x.length - 1 };
      this.handle = el("div", { class: "gr-handle", "aria-label": `Solution ID in the ${title}`, ...slider });
      this.line = el("div", { class: "gr-line", hidden: true }, this.handle);
      this.area = el("div", { class: `gr-area${dragsAnywhere ? " gr-drags" : ""}` }, this.line);
      this.area.style.inset = `${t}px ${r}px ${b}px ${l}px`;
      this.canvas = el("div", { class: "gr-canvas", role: "img", "aria-label": title });
      this.tools = el(
        "div",
        { class: "gr-tools" },
        GenReg.saveFigureMenu(title, () => this.#withLine()),
      );
      this.foot = el("div", { class: "gr-plot-foot" });
      const head = el(
        "div",
        { class: "gr-block-head" },
        el("h3", { "data-help": paths.payload.help[title] }, title),
        this.tools,
      );
      this.element = el(
        "div",
        { class: "gr-plot", "data-plot": title },
        head,
        el("div", { class: "gr-stage" }, this.canvas, this.area),
        this.foot,
      );
      this.#listen(dragsAnywhere ? this.area : this.handle);
    }

    #listen(target) {
      let grip = null;
      const follow = (event) => {
        const { xRange, x } = this.paths;
        const position = clamp(this.valueAt(event.clientX - grip), ...xRange);
        this.report.setSolution(solutionAt(position, x, this.paths.reachable, this.report.solution));
      };
      target.addEventListener("pointerdown", (event) => {
        if (event.button !== 0) return;
        event.preventDefault();
        const onHandle = event.target === this.handle;
        const box = this.line.getBoundingClientRect();
        grip = onHandle ? event.clientX - (box.left + box.right) / 2 : 0;
        target.setPointerCapture(event.pointerId);
        this.handle.focus({ preventScroll: true, focusVisible: false });
        this.report.setDragging(true);
        if (!onHandle) follow(event);
      });
      target.addEventListener("pointermove", (event) => grip !== null && follow(event));
      target.addEventListener("lostpointercapture", () => {
        grip = null;
        this.report.setDragging(false);
      });
    }

    valueAt(clientX) {
      const box = this.area.getBoundingClientRect();
      const [low, high] = this.paths.xRange;
      return low + ((clientX - box.left) / box.width) * (high - low);
    }

    // Returns the line's place across the plot, from 0 to 1.
    moveLine(solution) {
      const [low, high] = this.paths.xRange;
      const share = (this.paths.x[solution] - low) / (high - low);
      this.line.hidden = false;
      this.line.style.left = `${100 * clamp(share, 0, 1)}%`;
      this.line.classList.toggle("gr-outside", share < 0 || share > 1);
      this.handle.ariaValueNow = solution;
      return share;
    }

    #withLine() {
      const { data, layout } = this.canvas;
      const x = this.paths.x[this.report.solution];
      const line = { type: "line", x0: x, x1: x, yref: "paper", y0: 0, y1: 1, line: { color: RED, width: 2 } };
      return { data, layout: { ...layout, shapes: [...layout.shapes, line] } };
    }
  }

  Object.assign(GenReg, { Stage, solutionAt });
})(window.GenReg);
