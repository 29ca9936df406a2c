// Buttons, and what floats above the report: explanations on hover, menus and brief messages.
(function (GenReg) {
  "use strict";
  const { el, icon, clamp } = GenReg;

  const HELP_DELAY = 350;
  const EDGE = 8;
  const tip = el("div", { class: "gr-tip", role: "tooltip", popover: "manual" });
  const message = el("div", { class: "gr-toast", role: "status", popover: "manual" });
  let tipTimer, messageTimer;

  function raise(popup, ...content) {
    if (!popup.isConnected) document.body.append(popup);
    popup.replaceChildren(...content);
    popup.togglePopover(true);
  }

  function place(popup, left, box) {
    const fitsBelow = box.bottom + 6 + popup.offsetHeight < innerHeight - EDGE;
    popup.style.left = `${clamp(left, EDGE, innerWidth - popup.offsetWidth - EDGE)}px`;
    popup.style.top = `${Math.max(EDGE, fitsBelow ? box.bottom + 6 : box.top - 6 - popup.offsetHeight)}px`;
  }

  function showTip(text, box) {
    raise(tip, text);
    place(tip, (box.left + box.right - tip.offsetWidth) / 2, box);
  }

  function hideTip() {
    clearTimeout(tipTimer);
    if (tip.matches(":popover-open")) tip.hidePopover();
  }

  function offerHelp(event) {
    hideTip();
    const target = event.target.closest?.("[data-help], .gr-table td");
    if (!target || event.buttons || (event.type === "focusin" && !event.target.matches(":focus-visible"))) return;
    tipTimer = setTimeout(() => {
      const cutShort = target.scrollWidth > target.clientWidth && target.textContent;
      const text = target.dataset.help || cutShort;
      if (text && target.isConnected) showTip(text, target.getBoundingClientRect());
    }, HELP_DELAY);
  }

  document.addEventListener("pointerover", offerHelp);
  document.addEventListener("focusin", offerHelp);
  for (const type of ["pointerdown", "keydown", "scroll", "focusout"]) document.addEventListener(type, hideTip, true);

  function toast(text, { busy = false, error = false } = {}) {
    clearTimeout(messageTimer);
    message.classList.toggle("gr-failed", error);
    raise(message, ...(busy ? [el("span", { class: "spinner" })] : []), text);
    if (!busy) messageTimer = setTimeout(() => message.hidePopover(), error ? 8000 : 2200);
  }

  // Runs an action that the user asked for, and tells them if it fails.
  async function attempt(action) {
    try {
      await action();
    } catch (error) {
      toast(error.message, { error: true });
    }
  }

  function moveFocus(panel, event) {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!step) return;
    event.preventDefault();
    const stops = [...panel.querySelectorAll("button, input")].filter((stop) => stop.offsetParent);
    stops.at((stops.indexOf(document.activeElement) + step) % stops.length)?.focus();
  }

  // The panel's content is made afresh each time it opens.
  function menu(button, content) {
    const panel = el("div", { class: "gr-menu", popover: "auto", onkeydown: (event) => moveFocus(panel, event) });
    button.popoverTargetElement = panel;
    panel.addEventListener("beforetoggle", (event) => {
      panel.style.visibility = "hidden";
      if (event.newState === "open") panel.replaceChildren(...content().filter(Boolean));
    });
    panel.addEventListener("toggle", (event) => {
      if (event.newState !== "open") return;
      const box = button.getBoundingClientRect();
      place(panel, box.right - panel.offsetWidth, box);
      panel.style.visibility = "";
      panel.querySelector("button, input")?.focus();
    });
    return el("span", { class: "gr-menu-anchor" }, button, panel);
  }

  function menuItem(label, action, hint) {
    const onclick = (event) => {
      event.currentTarget.closest(".gr-menu").hidePopover();
      attempt(action);
    };
    const attributes = { class: "gr-menu-item", type: "button", onclick };
    return el("button", attributes, el("span", {}, label), hint && el("span", { class: "hint" }, hint));
  }

  function button(label, style, action) {
    const onclick = (event) => action && attempt(() => action(event));
    return el("button", { class: `button ${style}`, type: "button", onclick }, label);
  }

  function iconButton(name, label, action) {
    const made = button(icon(name), "quiet small gr-icon-button", action);
    made.dataset.help = made.ariaLabel = label;
    return made;
  }

  function toggleButton(label, changed) {
    const made = button(label, "quiet small", () => {
      made.ariaPressed = String(made.ariaPressed !== "true");
      changed(made.ariaPressed === "true");
    });
    made.ariaPressed = "false";
    return made;
  }

  Object.assign(GenReg, { showTip, hideTip, toast, attempt, menu, menuItem, button, iconButton, toggleButton });
})(window.GenReg);
