// A list box for tens of thousands of items. It draws only the rows in view, and selects ranges by mouse or keyboard.
(function (dashboard, React) {
  "use strict";
  const h = React.createElement;
  const ROW_HEIGHT = 24;
  const ROWS_DRAWN = 48;
  const STEPS = { ArrowDown: 1, ArrowUp: -1, PageDown: 10, PageUp: -10, End: Infinity, Home: -Infinity };
  const NONE = [];

  // Each character of `bars` is one bar's height, from 0 to 9.
  function sparkline(bars) {
    const outline = [...bars].map((height, at) => `M${at * 4} 12h3v-${+height && 1 + height * 1.2}h-3z`).join("");
    return h("svg", { className: "spark", viewBox: "0 0 31 12", "aria-hidden": true }, h("path", { d: outline }));
  }

  function rowContent(item, kind, tag) {
    return [
      kind && h("span", { key: "kind", className: `kind ${kind}`, title: kind, role: "img", "aria-label": kind }),
      h("span", { key: "label", className: "pick-label", title: item.label }, item.label),
      tag && h("span", { key: "tag", className: "badge" }, tag),
      item.missing &&
        h("span", { key: "missing", className: "missing" }, `${item.missing.toLocaleString("en")} missing`),
      item.bars && h(React.Fragment, { key: "bars" }, sparkline(item.bars)),
    ];
  }

  dashboard.PickList = (props) => {
    const { id, items = NONE, value = NONE, marked = NONE, kinds, tags, setProps } = props;
    const box = React.useRef();
    const anchor = React.useRef(null);
    const [top, setTop] = React.useState(0);
    const [cursor, setCursor] = React.useState(null);
    const shown = React.useMemo(() => {
      const wanted = (props.search || "").trim().toLowerCase();
      return [...items.keys()].filter((index) => items[index].label.toLowerCase().includes(wanted));
    }, [items, props.search]);
    const picked = React.useMemo(() => new Set(value), [value]);
    const markedNames = React.useMemo(() => new Set(marked), [marked]);
    const reveal = (index) => {
      const y = shown.indexOf(index) * ROW_HEIGHT;
      if (y >= 0)
        box.current.scrollTop = Math.min(y, Math.max(box.current.scrollTop, y + ROW_HEIGHT - box.current.clientHeight));
    };
    React.useEffect(() => reveal(shown.find((index) => markedNames.has(items[index].label))), [markedNames]);
    // What has just been added stands at the end.
    const count = React.useRef(0);
    React.useEffect(() => {
      if (count.current && items.length > count.current) reveal(items.length - 1);
      count.current = items.length;
    }, [items.length]);

    function pick(index, { shiftKey, ctrlKey, metaKey }) {
      const adding = ctrlKey || metaKey;
      const ends = [shown.indexOf(anchor.current), shown.indexOf(index)];
      let next;
      if (shiftKey && ends[0] >= 0) {
        next = [...new Set([...(adding ? value : []), ...shown.slice(Math.min(...ends), Math.max(...ends) + 1)])];
      } else {
        anchor.current = index;
        next = !adding ? [index] : picked.has(index) ? value.filter((other) => other !== index) : [...value, index];
      }
      setCursor(index);
      setProps({ value: next, current: index });
    }

    function onKeyDown(event) {
      const holding = event.ctrlKey || event.metaKey;
      if (!shown.length) return;
      if (event.key in STEPS) {
        const index = shown[Math.max(0, Math.min(shown.length - 1, shown.indexOf(cursor) + STEPS[event.key]))];
        if (holding) setCursor(index);
        else pick(index, event);
        reveal(index);
      } else if (event.key === " " && shown.includes(cursor)) pick(cursor, { ctrlKey: true });
      else if (event.key === "a" && holding) setProps({ value: shown });
      else if (event.key === "Escape") setProps({ value: [] });
      else if (props.keys?.[event.key]) dashboard.send(props.keys[event.key]);
      else return;
      event.preventDefault();
    }

    const first = Math.max(0, Math.min(top - 4, shown.length - ROWS_DRAWN));
    const rows = shown.slice(first, first + ROWS_DRAWN).map((index, offset) => {
      const item = items[index];
      const own = (byName) => (byName && Object.hasOwn(byName, item.label) ? byName[item.label] : null);
      const states = { cursor: index === cursor, marked: markedNames.has(item.label), dimmed: item.dimmed };
      const attributes = {
        key: index,
        id: `${id}-${index}`,
        role: "option",
        className: ["pick", ...Object.keys(states).filter((state) => states[state])].join(" "),
        style: { top: (first + offset) * ROW_HEIGHT },
        "aria-label": item.label,
        "aria-selected": picked.has(index),
        "aria-posinset": first + offset + 1,
        "aria-setsize": shown.length,
        onClick: (event) => pick(index, event),
        onDoubleClick: () => props.keys?.Enter && dashboard.send(props.keys.Enter),
      };
      return h("div", attributes, rowContent(item, own(kinds) || item.kind, own(tags) || item.tag));
    });

    return h(
      "div",
      {
        id,
        ref: box,
        className: "pick-list",
        role: "listbox",
        tabIndex: 0,
        "aria-label": props.label,
        "aria-multiselectable": true,
        "aria-activedescendant": cursor === null ? undefined : `${id}-${cursor}`,
        onKeyDown,
        onScroll: ({ target }) => setTop(Math.floor(target.scrollTop / ROW_HEIGHT)),
      },
      shown.length
        ? h("div", { className: "pick-rows", style: { height: shown.length * ROW_HEIGHT } }, rows)
        : h("p", { className: "hint pick-empty" }, props.placeholder),
    );
  };
})((window.dashboard ??= {}), window.React);
