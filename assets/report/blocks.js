// A view for each kind of block. Each has an element and an update(payload), and is kept while the red line moves.
// `host` is what a block may ask of the report around it; see Section.host.
(function (GenReg) {
  "use strict";
  const { el, setText, setHelp, newestWins } = GenReg;

  // The heading, tools and captions that stand around any block.
  class Frame {
    constructor(payload, host, ...content) {
      this.title = el("h4", {}, payload.title);
      setHelp(this.title, payload.help);
      this.tools = el("div", { class: "gr-tools" });
      this.captions = el("div", { class: "gr-captions" });
      const head = el("div", { class: "gr-block-head" }, this.title, this.tools);
      const attributes = { class: `gr-block gr-${payload.kind}-block`, "data-block": payload.title };
      this.element = el("div", attributes, head, ...content, this.captions);
      this.element.classList.toggle("gr-namesake", payload.title === host.title);
    }

    setCaptions(lines) {
      setParagraphs(this.captions, lines, "p");
    }
  }

  function setParagraphs(parent, texts, tag) {
    while (parent.children.length > texts.length) parent.lastChild.remove();
    texts.forEach((text, place) => setText(parent.children[place] ?? parent.appendChild(el(tag)), text));
  }

  class TextView {
    constructor(payload, host) {
      this.host = host;
      this.prose = el("div", { class: "gr-prose gr-follows" });
      this.actions = el("div", { class: "gr-actions gr-follows" });
      const frame = new Frame(payload, host, this.prose, this.actions);
      const copy = () => GenReg.copyText(this.payload.paragraphs.join("\n"), "Copied the text");
      if (payload.code) frame.tools.append(GenReg.iconButton("copy", `Copy ${payload.title}`, copy));
      this.element = frame.element;
    }

    update(payload) {
      setParagraphs(this.prose, payload.paragraphs, payload.code ? "pre" : "p");
      if (String(payload.actions) !== String(this.payload?.actions)) {
        const button = ([label, solution]) => GenReg.button(label, "", () => this.host.setSolution(solution));
        this.actions.replaceChildren(...payload.actions.map(button));
      }
      this.payload = payload;
    }
  }

  function isOnScreen(element) {
    const { top, bottom } = element.getBoundingClientRect();
    return bottom > 0 && top < innerHeight;
  }

  class PlotView {
    constructor(payload, host) {
      this.host = host;
      this.canvas = el("div", { class: "gr-figure gr-follows", role: "img", "aria-label": payload.title });
      this.frame = new Frame(payload, host, this.canvas);
      this.frame.tools.append(GenReg.saveFigureMenu(payload.title, () => this.canvas));
      this.element = this.frame.element;
      this.draw = newestWins(() => GenReg.attempt(() => this.#draw()));
    }

    update(payload) {
      this.payload = payload;
      this.canvas.style.height = `${payload.figure.layout.height}px`;
      this.frame.setCaptions(payload.captions);
      this.draw();
    }

    async #draw() {
      // Waiting for a frame lets the tables paint first, and gives a new element its width.
      await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
      // A plot takes longer to draw than all the tables, so one that is off the screen sits out a drag.
      while (this.host.isDragging() && !this.destroyed && !isOnScreen(this.canvas)) {
        await new Promise((resolve) => setTimeout(resolve, 100));
      }
      if (this.destroyed) return;
      const { figure, terms } = this.payload;
      const chosen = this.host.selection;
      const fades = terms?.some((term) => chosen.has(term));
      // A term's line takes the colour of its path, which the estimates tables explain.
      const linked = (trace, term) => {
        const color = this.host.colourOf(term);
        const look = color && trace.line ? { line: { ...trace.line, color }, showlegend: false } : {};
        return { ...trace, ...look, opacity: fades && !chosen.has(term) ? 0.15 : 1 };
      };
      const data = figure.data.map((trace, i) => (terms?.[i] ? linked(trace, terms[i]) : trace));
      await GenReg.drawFigure(this.canvas, { data, layout: { ...structuredClone(figure.layout), uirevision: 1 } });
      this.canvas.removeAllListeners("plotly_click");
      if (!terms) return;
      this.canvas.on("plotly_click", ({ points, event }) => this.host.pick(terms[points[0].curveNumber], event));
    }

    showSelection() {
      if (this.payload.terms) this.draw();
    }

    destroy() {
      this.destroyed = true;
      GenReg.eraseFigure(this.canvas);
    }
  }

  class WidgetView {
    constructor(payload, host) {
      const body = el("div", { class: "gr-follows" });
      this.element = new Frame(payload, host, body).element;
      this.widget = GenReg.widgets[payload.widget](body, {
        query: (parameters) => host.query(payload.widget, parameters),
        block: (inner) => GenReg.drawBlock(inner, host),
      });
    }

    update(payload) {
      this.widget.update(payload.data);
    }

    destroy() {
      this.widget.destroy?.();
    }
  }

  const NO_HOST = {
    selection: new Set(),
    colourOf() {},
    pick() {},
    select() {},
    isDragging() {},
    viewChanged() {},
    setSolution() {},
  };

  function createView(payload, host) {
    const kinds = { table: GenReg.TableView, text: TextView, plot: PlotView, widget: WidgetView };
    return new kinds[payload.kind](payload, host);
  }

  // Draws one block by itself, inside a widget or outside any report.
  function drawBlock(payload, host = NO_HOST) {
    const view = createView(payload, { ...NO_HOST, ...host, wholeTable: null });
    view.update(payload);
    return view;
  }

  const unfolded = (payloads) =>
    payloads.flatMap((payload) =>
      payload.kind === "widget" && !GenReg.widgets[payload.widget] ? payload.fallback : [payload],
    );

  class BlockList {
    constructor(host) {
      this.host = host;
      this.element = el("div", { class: "gr-blocks" });
      this.views = new Map();
    }

    update(payloads) {
      const previous = this.views;
      this.views = new Map();
      for (const payload of unfolded(payloads)) {
        let key = `${payload.kind}:${payload.title}`;
        while (this.views.has(key)) key += "+";
        const view = previous.get(key) ?? createView(payload, this.host);
        const occupant = this.element.children[this.views.size];
        if (occupant !== view.element) this.element.insertBefore(view.element, occupant ?? null);
        previous.delete(key);
        this.views.set(key, view);
        view.update(payload);
      }
      for (const view of previous.values()) {
        view.destroy?.();
        view.element.remove();
      }
    }

    get tables() {
      return [...this.views.values()].filter((view) => view instanceof GenReg.TableView);
    }

    showSelection(revealed) {
      for (const view of this.views.values()) view.showSelection?.(revealed);
    }
  }

  Object.assign(GenReg, { Frame, BlockList, drawBlock, unfolded, setParagraphs });
})(window.GenReg);
