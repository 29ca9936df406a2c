// What buttons do. A button names one of `dashboard.actions` in data-action, with its argument in data-argument.
(function (dashboard, callbacks, GenReg) {
  "use strict";
  const { el } = GenReg;
  const UNREACHABLE = "GenReg did not answer. Check that it is still running, then try again. Your saved work is safe.";
  // Each of these reads what the one before it wrote, so a quick second click must wait for the first one's answer.
  const IN_TURN = ["effect-command", "column-command", "go-command"];
  let waiting = [];
  let sequence = 0;

  dashboard.root = document.body.dataset.root;
  dashboard.set = (id, properties) => window.dash_clientside.set_props(id, properties);
  dashboard.get = (id) => window.dash_component_api.getLayout(id).props;

  // The counter makes a repeated command a change, which is all that Dash reacts to.
  dashboard.post = (store, data) => dashboard.set(store, { data: { ...data, sequence: ++sequence } });

  dashboard.modal = (title, ...content) => {
    const attributes = { class: "dialog question", "aria-label": title, onclose: () => dialog.remove() };
    const dialog = el("dialog", attributes, el("h2", {}, title), ...content);
    document.body.append(dialog);
    dialog.showModal();
    return dialog;
  };

  dashboard.tell = (title, ...paragraphs) => {
    const close = GenReg.button("Close", "", () => dialog.close());
    const dialog = dashboard.modal(title, ...paragraphs, el("div", { class: "row end" }, close));
  };

  // Resolves to what was typed, or to true; and to null if the user backs out.
  function ask({ title, text, verb, entry }) {
    return new Promise((resolve) => {
      const input =
        entry !== undefined && el("input", { class: "input", value: entry, required: true, "aria-label": "Name" });
      const cancel = GenReg.button("Cancel", "", () => dialog.close());
      const agree = el("button", { class: `button ${input ? "primary" : "danger"}` }, verb);
      const attributes = {
        method: "dialog",
        class: "stack roomy",
        onsubmit: () => resolve(input ? input.value : true),
      };
      const form = el(
        "form",
        attributes,
        text && el("p", {}, text),
        input,
        el("div", { class: "row end" }, cancel, agree),
      );
      const dialog = dashboard.modal(title, form);
      dialog.addEventListener("close", () => resolve(null));
      if (input) input.select();
    });
  }

  // Every command says which fit is shown and where each red line stands.
  dashboard.send = async ({ store, ask: question, ...command }, entry = {}) => {
    const context = { fit: dashboard.shownTab, solutions: { ...dashboard.solutions } };
    if (question && (entry = { value: await ask(question) }).value === null) return;
    const post = () => dashboard.post(store, { ...context, ...command, ...entry });
    if (!IN_TURN.includes(store) || waiting.push(post) === 1) post();
  };

  dashboard.forgetCommands = () => (waiting = []);

  Object.assign((dashboard.actions ??= {}), {
    send: (command) => dashboard.send(command),
    closeDialog: (_, button) => button.closest("dialog").close(),
    open({ dialog, ...command }) {
      if (command.store) dashboard.send(command);
      document.getElementById(dialog).showModal();
    },
    sendAndClose(command, button) {
      dashboard.send(command);
      button.closest("dialog").close();
    },
    // Copying a selection works on a plain-HTTP team server too, where browsers withhold the clipboard interface.
    copy(_, button) {
      getSelection().selectAllChildren(button.parentElement.querySelector("code"));
      GenReg.toast(document.execCommand("copy") ? "Copied the link" : "Press Ctrl+C to copy the link");
    },
  });

  document.addEventListener("click", (event) => {
    const source = event.target.closest("[data-action]");
    const opensElsewhere = source?.href && (event.ctrlKey || event.metaKey || event.shiftKey);
    if (!source || opensElsewhere) return;
    event.preventDefault();
    GenReg.attempt(() =>
      dashboard.actions[source.dataset.action](JSON.parse(source.dataset.argument ?? "null"), source),
    );
  });

  dashboard.callbackEnded = ({ inputs }, { error }) => {
    if (IN_TURN.includes(inputs[0].id)) {
      // The next command is posted once Dash has finished with this one, or it would be taken for a repeat.
      setTimeout(() => {
        waiting.shift();
        waiting[0]?.();
      });
    }
    if (!error) return;
    const failed = "That did not work. Your saved work is safe; reload the page if it happens again.";
    GenReg.toast(/did not respond/.test(error.message) ? UNREACHABLE : failed, { error: true });
  };
  dashboard.UNREACHABLE = UNREACHABLE;

  callbacks.toast = (toast) => void (toast && GenReg.toast(toast.text, { error: toast.failed }));
  callbacks.fault = (fault) => void dashboard.showFault(fault ?? null);
})((window.dashboard ??= {}), ((window.dash_clientside ??= {}).workspace ??= {}), window.GenReg);
