// The form's Dash components: native, labelled controls that show the fault which names them.
// dashboard/page/components.py declares them and documents their properties.
(function (dashboard, React) {
  "use strict";
  const h = React.createElement;
  const MOST_SUGGESTIONS = 50;

  let fault = null;
  const listeners = new Set();
  const claimed = new Set();

  dashboard.showFault = (next) => {
    if (next === fault) return;
    fault = next;
    listeners.forEach((listener) => listener());
  };

  function subscribe(listener) {
    listeners.add(listener);
    return () => listeners.delete(listener);
  }

  // The message of the fault that names one of these fields. With no fields, that of a fault which nothing else shows.
  function useFault(fields, holder) {
    const message = React.useSyncExternalStore(subscribe, () => {
      const mine = fault && (fields ? fields.includes(fault.field) : !claimed.has(fault.field));
      return mine ? fault.message : null;
    });
    React.useEffect(() => {
      fields?.forEach((field) => claimed.add(field));
      return () => fields?.forEach((field) => claimed.delete(field));
    }, [String(fields)]);
    React.useEffect(() => {
      if (!message) return;
      holder.current.closest("details")?.setAttribute("open", "");
      holder.current.scrollIntoView({ block: "nearest" });
      holder.current.querySelector("input, select")?.focus({ preventScroll: true });
    }, [message]);
    return message;
  }

  dashboard.Fault = ({ fields }) => {
    const holder = React.useRef();
    const message = useFault(fields, holder);
    return h("p", { ref: holder, className: "notice error fault", role: "alert", hidden: !message }, message);
  };

  // Wraps an input in its label, hint and fault. `render` gets the input's attributes and a way to report a value.
  function useField(props, kind, render) {
    const id = React.useId();
    const holder = React.useRef();
    const message = useFault(props.field ? [props.field] : [], holder);
    const report = (value) => {
      if (props.field) dashboard.showFault(null);
      if (props.sends) dashboard.send(props.sends, { value });
      else props.setProps({ value });
    };
    const attributes = {
      id,
      disabled: props.disabled,
      "aria-invalid": Boolean(message),
      "aria-describedby": `${id}note`,
    };
    const changed = props.value != null && props.value !== props.fallback;
    return h(
      "div",
      {
        ref: holder,
        className: `field ${kind}${changed ? " changed" : ""}`,
        hidden: props.hidden && !message,
        "data-field": props.field,
      },
      h("label", { className: "label", htmlFor: id, title: props.title }, props.label),
      render(attributes, report),
      message
        ? h("p", { id: `${id}note`, className: "notice error fault", role: "alert" }, message)
        : props.hint && h("p", { id: `${id}note`, className: "hint" }, props.hint),
    );
  }

  function onEdit(listener) {
    document.addEventListener("change", listener);
    return () => document.removeEventListener("change", listener);
  }

  function optionElement({ value, label, reason }) {
    const why = reason && h("span", { className: "reason" }, h("span", { className: "dash" }, " – "), reason);
    return h("option", { key: String(value), value: String(value), disabled: Boolean(reason) }, label, why);
  }

  dashboard.Select = (props) => {
    const [reason, setReason] = React.useState(null);
    const [withdrawn, why] = props.withdrawn ?? [];
    React.useEffect(() => {
      if (withdrawn === undefined || withdrawn !== props.value) return;
      setReason(why);
      props.setProps({ value: null });
    }, [withdrawn]);
    React.useEffect(() => onEdit(() => setReason(null)), []);
    return useField({ ...props, hint: reason ?? props.hint }, "select", (attributes, report) => {
      const options = props.options || [];
      const groups = [...new Set(options.map((option) => option.group || ""))].map((group) => {
        const members = options.filter((option) => (option.group || "") === group).map(optionElement);
        return group ? h("optgroup", { key: group, label: group }, members) : members;
      });
      const shown = String(props.value ?? props.fallback ?? "");
      const onChange = ({ target }) => {
        const value = options.find((option) => String(option.value) === target.value)?.value ?? null;
        // Choosing what it would show anyway leaves it free to follow the other entries.
        report(value === props.fallback ? null : value);
      };
      const empty = props.placeholder && h("option", { value: "" }, props.placeholder);
      // Browsers that can style a menu draw this face, which ends a long label in an ellipsis. The others ignore it.
      const label = options.find((option) => String(option.value) === shown)?.label ?? props.placeholder;
      const face = h("button", { type: "button", "aria-hidden": true, tabIndex: -1 }, h("span", null, label));
      return h(
        "select",
        { ...attributes, className: shown ? "input" : "input unset", value: shown, onChange },
        face,
        empty,
        groups,
      );
    });
  };

  function suggestions(listId, typed) {
    const wanted = typed.toLowerCase();
    const names = (window.dash_component_api.getLayout(listId)?.props.items || []).map((item) => item.label);
    return names.filter((name) => name.toLowerCase().includes(wanted)).slice(0, MOST_SUGGESTIONS);
  }

  dashboard.TextInput = (props) => {
    const given = String(props.value ?? "");
    const [text, setText] = React.useState(given);
    React.useEffect(() => setText(given), [given]);
    return useField(props, props.search ? "search" : "text", (attributes, report) => {
      const waits = props.waits || props.sends;
      const finish = () => waits && text !== given && report(text || null);
      const list = props.suggests && `${attributes.id}list`;
      const input = h("input", {
        ...attributes,
        className: "input",
        type: props.search ? "search" : "text",
        autoComplete: "off",
        spellCheck: false,
        placeholder: props.placeholder,
        list,
        value: text,
        onChange: ({ target }) => {
          setText(target.value);
          if (!waits) report(target.value || null);
        },
        onBlur: finish,
        onKeyDown: (event) => event.key === "Enter" && finish(),
      });
      const offered = list && suggestions(props.suggests, text).map((name) => h("option", { key: name, value: name }));
      return h(React.Fragment, null, input, list && h("datalist", { id: list }, offered));
    });
  };

  dashboard.Tick = (props) =>
    useField(props, "tick", (attributes, report) => {
      const checked = Boolean(props.value ?? props.fallback) !== Boolean(props.inverted);
      const onChange = ({ target }) => report(target.checked !== Boolean(props.inverted));
      return h("input", { ...attributes, type: "checkbox", checked, onChange });
    });
})((window.dashboard ??= {}), window.React);
