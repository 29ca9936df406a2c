// Files that are dropped, chosen or pasted. They stream to the server as they are, with progress.
(function (dashboard, GenReg) {
  "use strict";
  const { el } = GenReg;
  const MOST_BYTES = Number(document.body.dataset.mostBytes);
  const PASTED = "Pasted cells.tsv";

  const megabytes = (bytes) => `${(bytes / 2 ** 20).toLocaleString("en", { maximumFractionDigits: 1 })} MB`;
  const shownFit = () => (document.getElementById("pane-fit")?.hidden === false ? dashboard.shownTab : null);

  // Resolves to the finished request, or to null if the user cancels. fetch cannot report an upload's progress.
  function put(path, parameters, file, working) {
    if (file.size > MOST_BYTES) {
      throw new Error(
        `It is ${megabytes(file.size)}, and the limit is ${megabytes(MOST_BYTES)}. Remove some rows or columns.`,
      );
    }
    const request = new XMLHttpRequest();
    const bar = el("progress", { class: "progress", max: 1, value: 0, "aria-label": "Upload" });
    const stage = el("p", { class: "hint grow", role: "status" }, "Uploading");
    const cancel = GenReg.button("Cancel", "", () => dialog.close());
    const dialog = dashboard.modal(file.name, bar, el("div", { class: "row" }, stage, cancel));
    dialog.addEventListener("close", () => request.abort());
    request.upload.onprogress = ({ loaded, total }) => {
      bar.value = total ? loaded / total : 1;
      stage.textContent = `Uploading ${megabytes(loaded)} of ${megabytes(total)}`;
    };
    request.upload.onload = () => {
      stage.textContent = working;
      stage.before(el("span", { class: "spinner" }));
    };
    request.open("PUT", `${dashboard.root}${path}?${new URLSearchParams({ filename: file.name, ...parameters })}`);
    request.responseType = "blob";
    return new Promise((resolve, reject) => {
      request.onabort = () => resolve(null);
      request.onerror = () => reject(new Error(`The file could not be sent. ${dashboard.UNREACHABLE}`));
      request.onload = async () =>
        request.status < 300 ? resolve(request) : reject(new Error(await refusal(request)));
      request.send(file);
    }).finally(() => dialog.close());
  }

  // A proxy may refuse in HTML before GenReg sees the file.
  async function refusal(request) {
    const isOurs = request.response.type === "application/json";
    return isOurs
      ? JSON.parse(await request.response.text()).error
      : `The server refused it (status ${request.status}).`;
  }

  const explaining = (outcome, work) => (file) =>
    work(file).catch((error) =>
      dashboard.tell(`${file.name} ${outcome}`, el("p", { class: "notice error" }, error.message)),
    );

  const upload = explaining("could not be opened", async (file) => {
    const request = await put("api/analyses", {}, file, "Reading the table");
    if (request) dashboard.visit(`${dashboard.root}?analysis=${JSON.parse(await request.response.text()).id}`);
  });

  const score = explaining("could not be scored", async (file) => {
    const fit = shownFit();
    const solution = fit in dashboard.solutions ? { solution: dashboard.solutions[fit] } : {};
    const request = await put(
      `api/analyses/${dashboard.get("analysis").data}/fits/${fit}/scores`,
      solution,
      file,
      "Scoring",
    );
    if (!request) return;
    const name = `${file.name.replace(/\.[^.]*$/, "")} scored.csv`;
    const { summary, notes } = JSON.parse(request.getResponseHeader("X-GenReg-Scoring"));
    GenReg.saveFile(name, request.response);
    const warnings = notes.map((note) => el("p", { class: "notice warning" }, note));
    dashboard.tell(`Saved as ${name}`, el("p", {}, summary), ...warnings);
  });

  function choose(use) {
    const onchange = () => chooser.files.length && use(chooser.files[0]);
    const chooser = el("input", { type: "file", accept: document.body.dataset.extensions, onchange });
    chooser.click();
  }

  Object.assign(dashboard.actions, {
    chooseTable: () => choose(upload),
    chooseFileToScore: () => choose(score),
    uploadPasted() {
      const cells = document.getElementById("pasted");
      if (cells.value.trim()) upload(new File([cells.value], PASTED));
      else cells.focus();
    },
  });

  document.addEventListener("paste", (event) => {
    if (!document.getElementById("home") || document.querySelector("dialog[open]")) return;
    const cells = event.clipboardData.getData("text/plain");
    const file = cells.includes("\n") ? new File([cells], PASTED) : event.clipboardData.files[0];
    if (file) upload(file);
  });

  const carriesFiles = (event) => event.dataTransfer?.types.includes("Files");
  document.addEventListener("dragover", (event) => {
    if (!carriesFiles(event)) return;
    event.preventDefault();
    document.body.classList.add("dragging");
  });
  document.addEventListener("dragleave", (event) => event.relatedTarget || document.body.classList.remove("dragging"));
  document.addEventListener("drop", (event) => {
    if (!carriesFiles(event)) return;
    event.preventDefault();
    document.body.classList.remove("dragging");
    const { files } = event.dataTransfer;
    if (files.length === 1) (shownFit() ? score : upload)(files[0]);
    else GenReg.toast("Drop one file at a time.", { error: true });
  });
})(window.dashboard, window.GenReg);
