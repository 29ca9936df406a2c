// Draws the Scatterplot tab's figure with the report's own Plotly, at the height of its card.
(function (dashboard, callbacks, GenReg) {
  "use strict";

  const heights = new ResizeObserver(([{ target }]) => {
    const height = target.clientHeight;
    if (!target.isConnected) heights.unobserve(target);
    else if (height && height !== target.layout.height) Plotly.relayout(target, { height });
  });

  callbacks.drawScatter = async (figure) => {
    if (!figure) return;
    const [plot, tools] = ["scatter-plot", "scatter-tools"].map((id) => document.getElementById(id));
    await dashboard.loadPlotly();
    await GenReg.drawFigure(plot, structuredClone(figure));
    heights.observe(plot);
    const withLegend = () => ({ data: figure.data, layout: { ...figure.layout, showlegend: true } });
    tools.replaceChildren(GenReg.saveFigureMenu("Scatterplot", withLegend));
  };
})(window.dashboard, window.dash_clientside.workspace, window.GenReg);
