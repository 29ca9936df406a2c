// A table block. Its rows are changed in place, and a long one has elements only for the rows in sight.
// A complete payload is filtered and sorted here; for a longer table the server does that and sends a window.
// A row is [texts, raw values, dimmed].
(function (GenReg) {
  "use strict";
  const { el, setText, setHelp, clamp, whole, saveFile, fileStem } = GenReg;

  const ROW_HEIGHT = 26;
  const ROWS_IN_SIGHT = 14;
  const MOST_ROWS_UNSCROLLED = 24;
  const MOST_ROWS_DRAWN = 80;
  const WINDOW_ROWS = 48;
  const WINDOW_STEP = 12;
  const collator = new Intl.Collator("en", { numeric: true });

  function comparison(place, descending) {
    const sign = descending ? -1 : 1;
    const key = ([texts, values]) => values[place] ?? (texts[place] ? Number(texts[place]) : "");
    return (first, second) => {
      const [a, b] = [key(first), key(second)];
      if (a === "" || b === "") return (a === "") - (b === "");
      return sign * (typeof a === "number" && typeof b === "number" ? a - b || 0 : collator.compare(a, b));
    };
  }

  class TableView {
    constructor(payload, host) {
      this.host = host;
      this.title = payload.title;
      this.view = { start: 0, sort: null, descending: false, nonzero: false, find: "", reveal: null };
      this.firstInSight = 0;
      this.turnedOn = new Set();
      this.widths = new GenReg.ColumnWidths();
      this.head = el("tr");
      this.body = el("tbody", { onclick: (event) => this.#clicked(event) });
      this.table = el(
        "table",
        { class: "gr-table", "aria-label": payload.title },
        el("thead", {}, this.head),
        this.body,
      );
      this.sheet = el("div", { class: "gr-sheet" }, this.table);
      this.scroller = el("div", { class: "gr-scroller", onscroll: () => this.#scrolled() }, this.sheet);
      this.empty = el("p", { class: "gr-empty hint", hidden: true }, "No rows to show.");
      this.frame = new GenReg.Frame(payload, host, this.scroller, this.empty);
      this.element = this.frame.element;
      this.#addTools();
      if (payload.listsTerms) this.#makeSelectable();
    }

    update(payload, pending = null) {
      const outline = JSON.stringify([payload.columns, payload.size > MOST_ROWS_UNSCROLLED]);
      this.payload = payload;
      this.pending = pending;
      this.element.classList.toggle("gr-partly-fresh", pending !== null);
      if (outline !== this.outline) this.#drawHead();
      this.outline = outline;
      if (payload.dims) this.zeroToggle.hidden = false;
      this.frame.setCaptions(payload.captions);
      this.#arrange();
      if (this.view.reveal !== null && !payload.complete) this.#scrollTo(this.view.reveal);
    }

    // Takes the columns that are ready early. The others are blank until the full table comes.
    updateEarly(early) {
      const places = this.payload.columns.map(({ name }) => early.columns.findIndex((column) => column.name === name));
      const before = this.payload.complete && early.size === this.payload.size ? this.payload.rows : [];
      // The old values are kept out of sight, so that a table sorted by a pending column holds its order.
      const widen = ([texts, values, dimmed], row) => [
        places.map((place) => texts[place] ?? ""),
        places.map((place, column) => (place < 0 ? before[row]?.[1][column] : values[place])),
        dimmed,
      ];
      const { columns, captions } = this.payload;
      this.update(
        { ...early, columns, captions, rows: early.rows.map(widen) },
        places.map((place) => place < 0),
      );
    }

    // What the server must know to send the right rows, or null if it sends them all.
    get request() {
      return this.payload.complete ? null : this.view;
    }

    #addTools() {
      const { iconButton, menu } = GenReg;
      const oninput = () => this.#setView({ find: this.finder.value.trim() });
      const label = `Find in ${this.title}`;
      this.finder = el("input", {
        class: "input small",
        type: "search",
        placeholder: "Find",
        "aria-label": label,
        oninput,
      });
      this.zeroToggle = GenReg.toggleButton("Hide zeroed", (nonzero) => this.#setView({ nonzero }));
      this.zeroToggle.hidden = true;
      this.columnMenu = menu(iconButton("columns", "Choose columns"), () => this.#columnChoices());
      const copy = async () => GenReg.copyText(await this.#text("\t"), "Copied the table");
      const download = async () => {
        const content = new Blob(["\ufeff", await this.#text(",")], { type: "text/csv" });
        saveFile(`${fileStem(this.title)}.csv`, content);
      };
      const buttons = [iconButton("copy", "Copy table", copy), iconButton("download", "Download as CSV", download)];
      this.frame.tools.append(this.zeroToggle, this.finder, this.columnMenu, ...buttons);
    }

    #columnChoices() {
      return this.payload.columns
        .filter((column) => column.optional)
        .map(({ name, help }) => {
          const onchange = () => {
            if (!this.turnedOn.delete(name)) this.turnedOn.add(name);
            this.#drawHead();
            this.paint();
          };
          const box = el("input", { type: "checkbox", checked: this.turnedOn.has(name), onchange });
          return el("label", { class: "gr-menu-item gr-choice", "data-help": help || null }, box, name);
        });
    }

    async #allRows() {
      return this.#ordered(((await this.host.wholeTable?.(this.title)) ?? this.payload).rows);
    }

    async #text(separator) {
      return GenReg.delimited(this.columns, await this.#allRows(), separator);
    }

    #drawHead() {
      const { columns, size } = this.payload;
      this.columns = columns
        .map((column, place) => ({ ...column, place }))
        .filter((column) => !column.optional || this.turnedOn.has(column.name));
      this.head.replaceChildren(...this.columns.map((column) => this.#heading(column)));
      this.body.replaceChildren();
      this.scrolls = size > MOST_ROWS_UNSCROLLED;
      this.scroller.style.height = this.scrolls ? `${(ROWS_IN_SIGHT + 1.5) * ROW_HEIGHT}px` : "";
      this.scroller.classList.toggle("gr-scrolls", this.scrolls);
      this.finder.hidden = !this.scrolls;
      this.columnMenu.hidden = !columns.some((column) => column.optional);
      this.element.classList.toggle("gr-wide", this.columns.length > 4);
      this.#showSort();
    }

    #heading({ name, right, help }) {
      const onclick = () => {
        const { sort, descending } = this.view;
        this.#setView(
          sort !== name
            ? { sort: name, descending: false }
            : { sort: descending ? null : name, descending: !descending },
        );
        this.#showSort();
      };
      const sorter = el("button", { type: "button", onclick, "data-help": help || null, disabled: !name }, name);
      return el("th", { scope: "col", class: right ? "gr-number" : null }, sorter);
    }

    #showSort() {
      const direction = this.view.descending ? "descending" : "ascending";
      this.columns.forEach(
        ({ name }, i) => (this.head.children[i].ariaSort = name === this.view.sort ? direction : null),
      );
    }

    #setView(change) {
      Object.assign(this.view, change, { start: 0 });
      this.scroller.scrollTop = 0;
      if (this.payload.complete) this.#arrange();
      else this.host.viewChanged();
    }

    #ordered(rows) {
      const { nonzero, sort, descending } = this.view;
      const find = this.view.find.toLowerCase();
      const kept = rows.filter(
        ([texts, , dimmed]) => !(nonzero && dimmed) && (!find || texts[0].toLowerCase().includes(find)),
      );
      const place = this.payload.columns.findIndex(({ name }) => name === sort);
      if (place >= 0) return kept.sort(comparison(place, descending));
      return this.payload.nonzeroFirst ? kept.sort(([, , a], [, , b]) => a - b) : kept;
    }

    #arrange() {
      const { complete, rows, total, start } = this.payload;
      this.rows = complete ? this.#ordered(rows) : rows;
      this.total = complete ? this.rows.length : total;
      this.offset = complete ? 0 : start;
      this.paint();
    }

    #scrolled() {
      this.table.classList.toggle("gr-sideways", this.scroller.scrollLeft > 0);
      this.firstInSight = Math.floor(this.scroller.scrollTop / ROW_HEIGHT);
      const start = Math.max(0, Math.round(this.firstInSight / WINDOW_STEP - 1) * WINDOW_STEP);
      if (this.host.isDragging()) this.paint();
      if (start === this.view.start) return;
      this.view.start = start;
      if (!this.payload.complete) this.host.viewChanged();
      else if (this.total > MOST_ROWS_DRAWN) this.paint();
    }

    // The browser's work grows with the rows drawn, so a drag draws only those in sight.
    get #drawnSpan() {
      if (this.scrolls && this.host.isDragging()) return [this.firstInSight - this.offset, ROWS_IN_SIGHT + 2];
      return this.rows.length > MOST_ROWS_DRAWN ? [this.view.start, WINDOW_ROWS] : [0, this.rows.length];
    }

    paint() {
      const [wanted, count] = this.#drawnSpan;
      const first = clamp(wanted, 0, this.rows.length - count);
      const rows = this.printed ?? this.rows.slice(first, first + count);
      this.firstDrawn = this.printed ? 0 : this.offset + first;
      const height = `${(this.total + 1) * ROW_HEIGHT}px`;
      this.sheet.style.minHeight = this.scroller.style.containIntrinsicHeight = height;
      this.table.style.marginTop = `${this.firstDrawn * ROW_HEIGHT}px`;
      this.table.ariaRowCount = this.total + 1;
      this.empty.hidden = this.total > 0;
      const help = new Map(this.payload.rowHelp);
      while (this.body.children.length > rows.length) this.body.lastChild.remove();
      rows.forEach((row, i) =>
        this.#paintRow(this.body.children[i] ?? this.body.appendChild(this.#newRow()), row, help),
      );
      this.widths.fit(this, rows);
      this.#markSelected();
    }

    #newRow() {
      const cell = ({ right, place }) =>
        el("td", { class: place === 0 ? "gr-label" : `gr-value${right ? " gr-number" : ""}` });
      return el("tr", {}, this.columns.map(cell));
    }

    #paintRow(line, [texts, , dimmed], help) {
      line.classList.toggle("gr-zeroed", dimmed);
      if (line.label !== texts[0]) {
        line.label = texts[0];
        setHelp(line.firstChild, help.get(texts[0]));
        if (this.payload.listsTerms) line.style.setProperty("--path", this.host.colourOf(texts[0]) ?? "transparent");
      }
      this.columns.forEach(({ place }, i) => {
        setText(line.children[i], texts[place]);
        line.children[i].classList.toggle("gr-awaited", Boolean(this.pending?.[place]) && !dimmed);
      });
    }

    #makeSelectable() {
      this.table.classList.add("gr-terms");
      Object.assign(this.table, { role: "grid", ariaMultiSelectable: "true" });
      Object.assign(this.scroller, { tabIndex: 0, role: "group" });
      this.scroller.ariaLabel = `${this.title}. The up and down arrows select terms; Shift adds to the selection.`;
      this.scroller.addEventListener("keydown", (event) => this.#keyPressed(event));
      // Shift and a click would otherwise select the text between two rows.
      this.body.addEventListener("mousedown", (event) => event.shiftKey && event.preventDefault());
    }

    #clicked(event) {
      const line = event.target.closest("tr");
      if (!line || !this.payload.listsTerms) return;
      this.cursor = this.firstDrawn + line.sectionRowIndex;
      this.host.pick(line.label, event);
    }

    #keyPressed(event) {
      const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
      if (!step || event.target !== this.scroller) return;
      event.preventDefault();
      const next = this.cursor === undefined ? Math.ceil(this.scroller.scrollTop / ROW_HEIGHT) : this.cursor + step;
      this.cursor = clamp(next, this.offset, this.offset + this.rows.length - 1);
      const label = this.rows[this.cursor - this.offset]?.[0][0];
      if (label !== undefined) this.host.select(event.shiftKey ? [...this.host.selection, label] : [label], label);
    }

    #markSelected() {
      if (!this.payload.listsTerms) return;
      for (const line of this.body.children) {
        const selected = String(this.host.selection.has(line.label));
        if (line.ariaSelected !== selected) line.ariaSelected = selected;
      }
    }

    showSelection(revealed) {
      this.#markSelected();
      if (revealed === undefined || !this.payload.listsTerms || !this.scrolls) return;
      if (this.#scrollTo(revealed) || this.payload.complete) return;
      this.view.reveal = revealed;
      this.host.viewChanged();
    }

    #scrollTo(label) {
      this.view.reveal = null;
      const found = this.rows.findIndex(([texts]) => texts[0] === label);
      if (found < 0) return false;
      const top = (this.offset + found) * ROW_HEIGHT;
      const lowest = top - (ROWS_IN_SIGHT - 1) * ROW_HEIGHT;
      const now = this.scroller.scrollTop;
      // A row far away comes near the top, since the table's foot may be off the screen.
      const far = now > top + ROW_HEIGHT || now < lowest - ROW_HEIGHT;
      this.scroller.scrollTop = far ? top - 2 * ROW_HEIGHT : clamp(now, lowest, top);
      this.#scrolled();
      return true;
    }

    // Paper has no scroll bar, so it gets every row that the page holds; of a very long table, the nonzero ones.
    async fetchForPrint() {
      if (!this.payload.complete) this.fetched = await this.#allRows();
    }

    setPrinting(printing) {
      const rows = this.fetched ?? this.rows;
      this.printed = !printing ? null : rows.length > 200 ? rows.filter(([, , dimmed]) => !dimmed) : rows;
      const cut = printing && this.printed.length < this.payload.size;
      const notice = cut ? [`${whole(this.printed.length)} of ${whole(this.payload.size)} rows are printed.`] : [];
      this.frame.setCaptions([...notice, ...this.payload.captions]);
      if (!printing) this.fetched = null;
      this.paint();
    }
  }

  GenReg.TableView = TableView;
})(window.GenReg);
