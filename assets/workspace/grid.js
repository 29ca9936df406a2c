// Ties the data grid to the list of columns and to the terms selected in a report.
(function (dashboard, callbacks, GenReg) {
  "use strict";
  // The grid recycles its cells as it scrolls, so columns are highlighted by a style sheet rather than cell by cell.
  const highlights = new CSSStyleSheet();
  document.adoptedStyleSheets.push(highlights);
  let marked = [];
  let inspected = 0;
  let leftOut = null;

  const grid = () => window.dash_ag_grid.getApiAsync("grid");
  const gridIsDrawn = () => document.querySelector(".data-grid .ag-root");

  function paint() {
    const cells = marked.map((position) => `.data-grid [col-id="c${position}"]`).join(", ");
    highlights.replaceSync(`
      ${cells && `${cells} { background: var(--warning-soft); }`}
      .data-grid .ag-header-cell[col-id="c${inspected}"] { box-shadow: inset 0 -2px var(--accent); color: var(--accent-strong); }`);
  }

  dashboard.markColumns = (names) => {
    const wanted = new Set(names);
    const { items, marked: before = [] } = dashboard.get("column-list");
    marked = [...items.keys()].filter((position) => wanted.has(items[position].label));
    if (names.length || before.length) dashboard.set("column-list", { marked: names });
    paint();
  };

  (window.dashAgGridFunctions ??= {}).revealColumn = ({ api }) => {
    if (api.getColumn(`c${inspected}`)) api.ensureColumnVisible(`c${inspected}`);
  };

  callbacks.followColumn = (position, start, starts) => {
    inspected = position ?? 0;
    paint();
    const wanted = starts.findLast(({ value }) => value <= inspected)?.value ?? start;
    if (wanted !== start) return wanted;
    if (gridIsDrawn()) grid().then((api) => window.dashAgGridFunctions.revealColumn({ api }));
    return window.dash_clientside.no_update;
  };

  callbacks.refreshRows = (held) => {
    const before = leftOut;
    leftOut = JSON.stringify([held.filters, held.exclude_rows, held.merge_levels]);
    if (leftOut !== before && gridIsDrawn()) grid().then((api) => api.refreshInfiniteCache());
  };

  document.addEventListener("focusin", (event) => {
    const field = event.target.closest('.data-grid [col-id^="c"]')?.getAttribute("col-id");
    if (field && Number(field.slice(1)) !== inspected)
      dashboard.set("column-list", { current: Number(field.slice(1)) });
  });

  dashboard.actions.excludeRows = async () => {
    const api = await grid();
    const rows = api.getSelectedRows().map(({ row }) => row);
    if (!rows.length) return GenReg.toast("Tick some rows first.");
    api.deselectAll();
    dashboard.send({ store: "column-command", action: "toggle_rows", value: rows });
  };
})(window.dashboard, window.dash_clientside.workspace, window.GenReg);
