// The notes above the plots, and the headline statistics below them.
(function (GenReg) {
  "use strict";
  const { el, setText, setHelp, setParagraphs } = GenReg;

  const NOTES_AT_FIRST = 2;

  class Head {
    constructor(report) {
      Object.assign(this, { report, usual: true, inSight: true, shown: null, solution: null });
      this.list = el("ul");
      this.more = GenReg.button("", "quiet small", () => {
        this.unfolded = !this.unfolded;
        this.#showNotes();
      });
      this.box = el("div", { class: "notice warning", role: "note", hidden: true }, this.list, this.more);
      this.notes = el("div", { class: "gr-notes" }, this.box);
      this.statistics = el("dl", { class: "gr-headline" });
    }

    get wanted() {
      return this.report.solution;
    }

    setPending(pending) {
      for (const element of [this.statistics, this.notes]) element.classList.toggle("gr-pending", pending);
    }

    // A note or a line of the overview that came or went during a drag would move the plots from under the pointer.
    holdStill(held) {
      this.notes.style.height = held ? `${this.notes.offsetHeight}px` : "";
    }

    show({ head }) {
      this.texts = head.notes;
      this.#showNotes();
      const tiles = this.statistics.children;
      while (tiles.length > head.statistics.length) this.statistics.lastChild.remove();
      head.statistics.forEach(({ name, set, value, help }, i) => {
        const tile = tiles[i] ?? this.statistics.appendChild(el("div", {}, el("dt"), el("dd", { class: "gr-value" })));
        setHelp(tile, help);
        setText(tile.firstChild, set ? `${name}, ${set}` : name);
        setText(tile.lastChild, value || "–");
      });
    }

    #showNotes() {
      const extra = this.texts.length - NOTES_AT_FIRST;
      this.box.hidden = !this.texts.length;
      setParagraphs(this.list, this.texts, "li");
      [...this.list.children].forEach((item, i) =>
        item.classList.toggle("gr-folded", extra > 1 && !this.unfolded && i >= NOTES_AT_FIRST),
      );
      this.more.hidden = extra <= 1;
      this.more.textContent = this.unfolded ? "Show fewer" : `${extra} more notes`;
    }
  }

  GenReg.Head = Head;
})(window.GenReg);
