// Sizes a table's columns from the length of their text, which is far quicker than letting the browser measure it.
// Columns only ever widen, so that nothing shifts sideways during a drag. The style sheet picks roomy or snug.
(function (GenReg) {
  "use strict";

  const LONGEST_LABEL = { roomy: 36, snug: 20 };
  const SWATCH = 18;

  const PIXELS = {
    roomy: ({ name, right }, length) => Math.max(name.length * 6.7, length * (right ? 8.2 : 7.3), right ? 68 : 0) + 24,
    snug: ({ name, right }, length) => Math.max(longestWord(name) * 6.4, length * (right ? 7.4 : 6.6)) + 12,
  };

  const longestWord = (text) => Math.max(...text.split(" ").map((word) => word.length));

  class ColumnWidths {
    lengths = new Map();

    fit({ columns, head, element, payload }, rows) {
      const lengths = columns.map(({ name, place }) => {
        const longest = rows.reduce(
          (most, [texts]) => Math.max(most, texts[place].length),
          this.lengths.get(name) ?? 0,
        );
        this.lengths.set(name, longest);
        return longest;
      });
      if (columns === this.columns && String(lengths) === this.fitted) return;
      Object.assign(this, { columns, fitted: String(lengths) });
      for (const [spacing, pixels] of Object.entries(PIXELS)) {
        const widths = columns.map((column, i) => {
          const swatch = i === 0 && payload.listsTerms ? SWATCH : 0;
          return Math.ceil(pixels(column, Math.min(lengths[i], LONGEST_LABEL[spacing])) + swatch);
        });
        const total = widths.reduce((sum, width) => sum + width, 0);
        widths.forEach((width, i) => head.children[i].style.setProperty(`--${spacing}`, `${(100 * width) / total}%`));
        element.style.setProperty(`--${spacing}-total`, `${total}px`);
      }
    }
  }

  GenReg.ColumnWidths = ColumnWidths;
})(window.GenReg);
