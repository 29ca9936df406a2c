// A table as text to paste or download, at full precision. None of it can run as a formula in a spreadsheet.
(function (GenReg) {
  "use strict";
  const { el } = GenReg;

  const FORMULA_START = /^(\s*[=+\-@]|[\t\r\n])/;
  const PLAIN_NUMBER = /^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$/;

  function field(value) {
    const text = FORMULA_START.test(value) && !PLAIN_NUMBER.test(value) ? `'${value}` : String(value);
    return /["\t\r\n,;]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
  }

  function delimited(columns, rows, separator) {
    const lines = [
      columns.map((column) => column.name),
      ...rows.map(([texts, values]) =>
        columns.map(({ place }) => (typeof values[place] === "number" ? values : texts)[place]),
      ),
    ];
    return lines.map((line) => `${line.map(field).join(separator)}\r\n`).join("");
  }

  async function copyText(text, confirmation) {
    if (window.isSecureContext) {
      await navigator.clipboard.writeText(text);
    } else {
      // A team server on plain HTTP is not given the clipboard interface.
      const holder = document.body.appendChild(el("textarea", { class: "visually-hidden" }, text));
      holder.select();
      document.execCommand("copy");
      holder.remove();
    }
    GenReg.toast(confirmation);
  }

  Object.assign(GenReg, { delimited, copyText });
})(window.GenReg);
