// Drawing and saving Plotly figures.
(function (GenReg) {
  "use strict";
  const { el, saveFile, fileStem } = GenReg;

  const CONFIG = { displayModeBar: false, showSendToCloud: false, showTips: false, doubleClick: "reset" };
  let loading = null;

  // Running Plotly's script holds up the page for about a second, so a caller may name something to wait for.
  function loadPlotly(url, turn = Promise.resolve()) {
    if (window.Plotly) return Promise.resolve();
    loading ??= new Promise((resolve, reject) => {
      const onerror = () => {
        loading = null;
        reject(new Error("The plots could not be loaded. Reload the page to try again."));
      };
      turn.then(() => document.head.append(el("script", { src: url, onload: resolve, onerror })));
    });
    return loading;
  }

  // Plotly draws at a fixed size, so each figure is told when its element changes.
  function refit(element) {
    const { clientWidth: width, clientHeight: height, layout } = element;
    if (width && layout && (layout.width !== width || layout.height !== height))
      Plotly.relayout(element, { width, height });
  }

  const resizer = new ResizeObserver((entries) => {
    for (const { target } of entries) {
      if (target.isConnected) refit(target);
      else resizer.unobserve(target);
    }
  });

  async function drawFigure(element, { data, layout }, config = {}) {
    await loading;
    const size = { width: element.clientWidth || 480, height: layout.height ?? (element.clientHeight || 300) };
    await Plotly.react(element, data, { ...layout, ...size }, { ...CONFIG, ...config });
    resizer.observe(element);
  }

  function eraseFigure(element) {
    resizer.unobserve(element);
    if (element.layout) Plotly.purge(element);
  }

  async function saveFigure(title, { data, layout }, format) {
    const size = { width: 760, height: Math.max(440, layout.height ?? 0), scale: format === "png" ? 2 : 1 };
    const address = await Plotly.toImage({ data, layout }, { format, ...size });
    const body = address.slice(address.indexOf(",") + 1);
    const content = format === "svg" ? decodeURIComponent(body) : Uint8Array.from(atob(body), (c) => c.charCodeAt(0));
    const type = format === "svg" ? "image/svg+xml" : "image/png";
    saveFile(`${fileStem(title)}.${format}`, new Blob([content], { type }));
  }

  function saveFigureMenu(title, figure) {
    const item = (format) =>
      GenReg.menuItem(`Save as ${format.toUpperCase()}`, () => saveFigure(title, figure(), format));
    return GenReg.menu(GenReg.iconButton("download", `Save ${title} as a picture`), () => [item("png"), item("svg")]);
  }

  // Plotly reads tags in any text that it draws.
  const plain = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");

  Object.assign(GenReg, { loadPlotly, drawFigure, refit, eraseFigure, saveFigureMenu, plain });
})(window.GenReg);
