// Residuals against whichever predictor the user picks.
(function (GenReg) {
  "use strict";
  const { el } = GenReg;

  GenReg.widgets.residuals = (element, context) => {
    const holder = el("div", { class: "gr-fades" });
    const picker = el("select", { class: "input small", "aria-label": "Predictor" }, el("option", {}, "Choose a predictor…"));
    let columns = null;
    let view = null;

    function show(answer) {
      if (answer.columns && !columns) {
        columns = answer.columns;
        for (const column of columns) picker.append(el("option", {}, column));
      }
      if (view && view.payload.title === answer.plot?.title) return view.update(answer.plot);
      view?.destroy();
      view = answer.plot && context.block(answer.plot);
      holder.replaceChildren(...(view ? [view.element] : []));
    }

    const asker = GenReg.asker(element, context, () => ({ column: columns?.[picker.selectedIndex - 1] ?? null }), show);
    picker.onchange = asker.ask;
    element.append(el("div", { class: "gr-widget-controls" }, picker), asker.failure, holder);
    return { update: () => asker.moved(!columns || picker.selectedIndex > 0), destroy: () => view?.destroy() };
  };
})(window.GenReg);
