// A small chart with a marker that can be dragged. It is plain SVG, because Plotly cannot redraw a dozen during a drag.
(function (GenReg) {
  "use strict";
  const { el, clamp, plain } = GenReg;

  const MARGIN = { top: 8, right: 10, bottom: 20 };
  const LETTER_WIDTH = 6.2;
  const TICK_SPACING = 40;

  function svg(tag, attributes, ...children) {
    const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
    for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
    element.append(...children);
    return element;
  }

  function ticks(low, high, most) {
    if (!(high > low)) return [low];
    const rough = (high - low) / most;
    const power = 10 ** Math.floor(Math.log10(rough));
    const step = power * [1, 2, 5, 10].find((factor) => factor * power >= rough);
    const first = Math.ceil(low / step - 1e-9);
    const count = clamp(Math.floor(high / step + 1e-9) - first + 1, 0, most + 1);
    return count < 2 && most < 8 ? ticks(low, high, most + 1) : Array.from({ length: count }, (_, i) => (first + i) * step + 0);
  }

  function tickText(value) {
    const size = Math.abs(value);
    const notation = size && (size < 1e-4 || size >= 1e15) ? "scientific" : size >= 1e6 ? "compact" : "standard";
    return value.toLocaleString("en-US", { notation, maximumSignificantDigits: 8 });
  }

  // Levels often differ only at their ends, so it is the middle that gives way.
  function shortened(text, room) {
    const fitting = Math.max(3, Math.floor(room / LETTER_WIDTH));
    const tail = Math.floor(fitting / 3);
    return text.length > fitting ? `${text.slice(0, fitting - tail - 1)}…${text.slice(-tail)}` : text;
  }

  // Runs of consecutive points that have all their values.
  function runs(...series) {
    const found = [[]];
    series[0].forEach((_, i) => (series.some((values) => values[i] === null) ? found.push([]) : found.at(-1).push(i)));
    return found.filter((run) => run.length);
  }

  // A scene has: xRange, yRange, x, curves [{name, colour, y, low, high}], and optionally labels (x then counts them),
  // xText (writes a tick) and levels [{y, colour}] (the heights at the marker).
  class Chart {
    constructor(label, { move, step, release }) {
      this.drawing = svg("svg", { "aria-hidden": "true" });
      this.marker = el("div", { class: "gr-chart-marker" });
      const attributes = { class: "gr-chart", role: "slider", tabindex: 0, "aria-label": label };
      this.element = el("div", attributes, this.drawing, this.marker);
      this.#listen(move, step, release);
      this.resizer = new ResizeObserver(() => this.scene && this.draw(this.scene));
      this.resizer.observe(this.element);
    }

    #listen(move, step, release) {
      const { element } = this;
      const follow = (event) => {
        const [low, high] = this.scene.xRange;
        const share = (event.clientX - element.getBoundingClientRect().left - this.left) / this.width;
        move(clamp(low + share * (high - low), low, high));
      };
      element.addEventListener("pointerdown", (event) => {
        if (event.button || !this.scene) return;
        element.setPointerCapture(event.pointerId);
        this.dragging = true;
        follow(event);
      });
      element.addEventListener("pointermove", (event) => this.dragging && follow(event));
      element.addEventListener("lostpointercapture", () => {
        this.dragging = false;
        release?.();
      });
      element.addEventListener("keydown", (event) => {
        const sizes = { ArrowLeft: -1, ArrowDown: -1, ArrowRight: 1, ArrowUp: 1, PageDown: -10, PageUp: 10, Home: -Infinity, End: Infinity };
        if (!sizes[event.key] || !this.scene) return;
        event.preventDefault();
        event.stopPropagation(); // elsewhere in a report, the arrows move the red line
        step(sizes[event.key] * (event.shiftKey ? 10 : 1));
      });
    }

    #across(x) {
      const [low, high] = this.scene.xRange;
      return this.left + this.width * (high > low ? (x - low) / (high - low) : 0.5);
    }

    #down(y) {
      const [low, high] = this.scene.yRange;
      return MARGIN.top + this.height * clamp((high - y) / (high - low), -50, 50);
    }

    draw(scene) {
      this.scene = scene;
      const { clientWidth, clientHeight } = this.element;
      if (!clientWidth) return;
      const heights = ticks(...scene.yRange, 6);
      this.left = 10 + LETTER_WIDTH * Math.max(4, ...heights.map((y) => tickText(y).length));
      this.width = clientWidth - this.left - MARGIN.right;
      this.height = clientHeight - MARGIN.top - MARGIN.bottom;
      const box = { x: this.left, y: MARGIN.top, width: this.width, height: this.height };
      const clipped = svg("svg", { ...box, viewBox: Object.values(box).join(" ") });
      clipped.append(...scene.curves.flatMap((curve) => this.#band(curve)), ...scene.curves.flatMap((curve) => this.#line(curve)));
      this.drawing.replaceChildren(...heights.flatMap((y) => this.#gridLine(y)), ...this.#axis(), svg("rect", box), clipped);
      this.mark(this.at, this.text);
      this.drawing.append(...(scene.levels ?? []).flatMap((level) => this.#level(level)));
    }

    // The marker follows the pointer at once, ahead of the curves.
    mark(at, text) {
      Object.assign(this, { at, text });
      this.marker.hidden = at == null || !this.width;
      if (this.marker.hidden) return;
      this.marker.style.left = `${this.#across(at)}px`;
      const [ariaValueMin, ariaValueMax] = this.scene.xRange;
      Object.assign(this.element, { ariaValueMin, ariaValueMax, ariaValueNow: at, ariaValueText: text });
    }

    #gridLine(y) {
      const down = this.#down(y);
      const line = svg("path", { class: "gr-chart-grid", d: `M${this.left} ${down}h${this.width}` });
      return [line, svg("text", { x: this.left - 5, y: down + 3.5, "text-anchor": "end" }, tickText(y))];
    }

    #axis() {
      const { labels, xRange, xText = tickText } = this.scene;
      const y = MARGIN.top + this.height + 14;
      const text = (x, words, title = words) => {
        const half = (words.length * LETTER_WIDTH) / 2;
        const across = clamp(this.#across(x), half, this.left + this.width + MARGIN.right - half);
        return svg("text", { x: across, y, "text-anchor": "middle" }, words, svg("title", {}, title));
      };
      if (!labels) {
        const spacing = Math.max(TICK_SPACING, LETTER_WIDTH * (this.scene.xText?.(xRange[1]).length ?? 0) + 8);
        const found = ticks(...xRange, clamp(Math.floor(this.width / spacing), 2, 10));
        const widest = LETTER_WIDTH * Math.max(...found.map((x) => xText(x).length)) + 8;
        const every = Math.ceil(widest / (this.#across(found[1]) - this.#across(found[0]) || widest));
        return found.filter((_, i) => i % every === 0).map((x) => text(x, xText(x)));
      }
      const wanted = LETTER_WIDTH * Math.min(labels.length > 5 ? 10 : 4, 1 + Math.max(...labels.map((label) => label.length)));
      const every = Math.ceil((labels.length * wanted) / this.width);
      const room = (every * this.width) / labels.length;
      return labels.flatMap((label, i) => (i % every ? [] : [text(i, shortened(label, room), label)]));
    }

    #points(run, values) {
      return run.map((i) => `${this.#across(this.scene.x[i]).toFixed(1)} ${this.#down(values[i]).toFixed(1)}`);
    }

    #band({ low, high, colour }) {
      if (!low) return [];
      const found = runs(low, high);
      if (this.scene.labels) {
        const d = found.flat().map((i) => `M${this.#points([i], low)}L${this.#points([i], high)}`).join("");
        return [svg("path", { class: "gr-chart-whiskers", d, stroke: colour })];
      }
      const d = found.map((run) => `M${[...this.#points(run, low), ...this.#points(run, high).reverse()].join("L")}Z`).join("");
      return [svg("path", { class: "gr-chart-band", d, fill: colour })];
    }

    #line({ y, colour }) {
      const found = runs(y);
      const style = this.scene.labels ? "gr-chart-line gr-chart-link" : "gr-chart-line";
      const line = svg("path", { class: style, d: found.map((run) => `M${this.#points(run, y).join("L")}`).join(""), stroke: colour });
      const dots = this.scene.labels ? found.flat() : [];
      return [line, ...dots.map((i) => svg("circle", { cx: this.#across(i), cy: this.#down(y[i]), r: 3, fill: colour }))];
    }

    #level({ y, colour }) {
      const [low, high] = this.scene.yRange;
      if (y === null || y < low || y > high) return [];
      return [svg("path", { class: "gr-chart-level", d: `M${this.left} ${this.#down(y)}h${this.width}`, stroke: colour })];
    }

    // The same picture for Plotly, which saves it as the report's other plots are saved.
    figure(xTitle, yTitle) {
      const { labels, curves, yRange, xText } = this.scene;
      const place = (x) => (labels ? plain(labels[x]) : xText ? new Date(x * 864e5).toISOString() : x);
      const x = this.scene.x.map(place);
      const edge = { x, mode: "lines", line: { width: 0 }, showlegend: false };
      const data = curves.flatMap(({ name, colour, y, low, high }) => [
        ...(low ? [{ ...edge, y: low }, { ...edge, y: high, fill: "tonexty", fillcolor: `${colour}24` }] : []),
        { x, y, name: plain(name), mode: labels ? "lines+markers" : "lines", line: { color: colour }, showlegend: Boolean(name) },
      ]);
      if (this.at != null) data.push({ ...edge, x: [place(this.at), place(this.at)], y: yRange, line: { color: "grey", dash: "dot" } });
      const xaxis = { title: { text: plain(xTitle) }, ...(labels && { type: "category" }) };
      return { data, layout: { xaxis, yaxis: { title: { text: plain(yTitle) }, range: [...yRange] }, margin: { t: 24, r: 24 } } };
    }

    destroy() {
      this.resizer.disconnect();
    }
  }

  const legendKey = (colour) => {
    const key = el("i", { class: "gr-chart-key" });
    key.style.background = colour;
    return key;
  };

  // Asks one question at a time. An answer about a solution that has since been left is dropped.
  function asker(element, context, question, show) {
    let epoch = 0;
    const failure = el("p", { class: "notice warning", role: "alert", hidden: true });
    const ask = GenReg.newestWins(async () => {
      const asked = epoch;
      element.ariaBusy = "true";
      try {
        const sent = question();
        const answer = await context.query(sent);
        if (asked !== epoch) return;
        failure.hidden = true;
        element.classList.remove("gr-widget-stale");
        show(answer, sent);
      } catch (error) {
        failure.hidden = false;
        failure.textContent = error.message;
        element.classList.add("gr-widget-stale");
      } finally {
        element.ariaBusy = "false";
      }
    });
    const moved = (stale) => {
      epoch += 1;
      failure.hidden = true;
      element.classList.toggle("gr-widget-stale", stale);
      if (stale) ask();
    };
    return { ask, moved, failure };
  }

  Object.assign(GenReg, { Chart, legendKey, asker });
})(window.GenReg);
