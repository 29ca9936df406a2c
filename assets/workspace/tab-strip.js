// The row of tabs. Arrow keys move along it, and a fit's tab can be renamed or removed.
(function (dashboard, React) {
  "use strict";
  const h = React.createElement;
  const STEPS = { ArrowRight: 1, ArrowLeft: -1 };

  dashboard.TabStrip = ({ id, tabs = [], value, setProps }) => {
    const strip = React.useRef();
    React.useEffect(() => {
      const selected = strip.current.querySelector('[aria-selected="true"]');
      selected?.parentElement.scrollIntoView({ block: "nearest", inline: "nearest" });
      if (strip.current.contains(document.activeElement)) selected?.focus();
    }, [value, tabs.length]);

    function onKeyDown(event, tab, position) {
      if (event.key in STEPS) setProps({ value: tabs.at((position + STEPS[event.key]) % tabs.length).id });
      else if (event.key === "Delete" && tab.kind === "fit") dashboard.actions.removeFit(tab.id);
      else return;
      event.stopPropagation();
    }

    const drawn = tabs.map((tab, position) => {
      const selected = tab.id === value;
      // A crowded tab is cut short before its number, which is all that tells repeated titles apart.
      const [, name, number] = tab.label.match(/^(.*?)( \(\d+\))?$/s);
      const label = h(
        "button",
        {
          role: "tab",
          "aria-label": tab.label,
          title: tab.label,
          tabIndex: selected ? 0 : -1,
          "aria-selected": selected,
          onClick: () => setProps({ value: tab.id }),
          onDoubleClick: () => tab.kind === "fit" && dashboard.actions.renameFit(tab.id),
          onKeyDown: (event) => onKeyDown(event, tab, position),
        },
        tab.kind === "job" && h("span", { className: "spinner" }),
        h("span", { className: "tab-label" }, name),
        number && h("span", null, number),
      );
      const remove = {
        className: "tab-close",
        tabIndex: -1,
        title: "Remove this fit",
        "aria-label": `Remove ${tab.label}`,
        onClick: () => dashboard.actions.removeFit(tab.id),
      };
      const className = `page-tab ${tab.kind}-tab${selected ? " selected" : ""}`;
      return h(
        "div",
        { key: tab.id, className, role: "presentation" },
        label,
        tab.kind === "fit" && h("button", remove, "×"),
      );
    });
    return h("div", { id, ref: strip, className: "page-tabs", role: "tablist", "aria-label": "Data and fits" }, drawn);
  };
})((window.dashboard ??= {}), window.React);
