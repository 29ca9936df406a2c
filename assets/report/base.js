// What the report's other scripts are built from. They load in alphabetical order, and share the GenReg object.
(function (GenReg) {
  "use strict";

  // Children are nodes or text, never markup, so a column's name cannot become an element.
  function el(tag, attributes = {}, ...children) {
    const element = document.createElement(tag);
    for (const [name, value] of Object.entries(attributes)) {
      if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
      else if (value === true) element.setAttribute(name, "");
      else if (value !== false && value != null) element.setAttribute(name, value);
    }
    element.append(...children.flat().filter((child) => child != null && child !== false));
    return element;
  }

  const ICONS = {
    chevron: "M6 3.5 10.5 8 6 12.5",
    down: "M4 6.5 8 10.5l4-4",
    copy: "M5.5 5.5h8v8h-8zM10.5 5.5v-3h-8v8h3",
    download: "M8 2.5v8M4.75 7.5 8 10.75 11.25 7.5M3 13.5h10",
    columns: "M2.5 3h11v10h-11zM6.2 3v10M9.8 3v10",
  };

  function icon(name) {
    const [svg, path] = ["svg", "path"].map((tag) => document.createElementNS("http://www.w3.org/2000/svg", tag));
    svg.setAttribute("viewBox", "0 0 16 16");
    svg.setAttribute("class", "gr-icon");
    svg.setAttribute("aria-hidden", "true");
    path.setAttribute("d", ICONS[name]);
    svg.append(path);
    return svg;
  }

  // Changing a text node in place costs far less layout than replacing it.
  function setText(element, text) {
    if (!element.firstChild) element.append(text);
    else if (element.firstChild.data !== text) element.firstChild.data = text;
  }

  function setHelp(element, text) {
    if (text) element.dataset.help = text;
    else delete element.dataset.help;
  }

  // Keeps one call in flight. Of those made meanwhile, only the newest runs, once that one has ended.
  function newestWins(action) {
    let running = false;
    let waiting = null;
    return async (...parameters) => {
      waiting = parameters;
      if (running) return;
      running = true;
      try {
        while (waiting) {
          const next = waiting;
          waiting = null;
          await action(...next);
        }
      } finally {
        running = false;
      }
    };
  }

  function saveFile(name, blob) {
    const link = el("a", { href: URL.createObjectURL(blob), download: name });
    link.click();
    setTimeout(() => URL.revokeObjectURL(link.href), 60000);
  }

  const fileStem = (title) =>
    title
      .toLowerCase()
      .replace(/[^\p{L}\p{N}]+/gu, "-")
      .replace(/^-|-$/g, "") || "genreg";
  const clamp = (value, low, high) => Math.max(low, Math.min(high, value));
  const whole = (count) => count.toLocaleString("en-US");

  Object.assign(GenReg, { el, icon, setText, setHelp, newestWins, saveFile, fileStem, clamp, whole, widgets: {} });
})((window.GenReg ??= {}));
