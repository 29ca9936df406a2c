// Where a report's content comes from: the server, or the exported file that holds it.
(function (GenReg) {
  "use strict";

  class ServerSource {
    constructor(url, link) {
      this.url = url;
      this.headers = link ? { "X-GenReg-Link": link } : {};
    }

    async send(url, options = {}) {
      const response = await fetch(url, { ...options, headers: this.headers }).catch(() => {
        throw new Error("The server is not answering. Check that GenReg is still running.");
      });
      if (response.ok) return response;
      const refusal = await response.json().catch(() => ({}));
      throw new Error(refusal.error ?? `The server answered with status ${response.status}.`);
    }

    async json(url, options) {
      return (await this.send(url, options)).json();
    }

    async overview() {
      const { lasting, served } = await this.json(this.url);
      return { ...lasting, ...served };
    }

    plots() {
      return this.json(`${this.url}/plots`);
    }

    step(ask) {
      return this.json(`${this.url}/step?${new URLSearchParams({ ask: JSON.stringify(ask) })}`);
    }

    query(question) {
      return this.json(`${this.url}/query`, { method: "POST", body: JSON.stringify(question) });
    }

    async exported(name, solution, opened) {
      const parameters = new URLSearchParams([["solution", solution], ...opened.map((title) => ["opened", title])]);
      return (await this.send(`${this.url}/export/${encodeURIComponent(name)}?${parameters}`)).blob();
    }
  }

  // The file holds each table whole for one solution, and for the others only the rows that differ.
  function completed(block, first) {
    if (!block.changed) return block;
    const rows = [...first.rows];
    block.changed.forEach((position, i) => (rows[position] = block.rows[i]));
    return { ...first, ...block, rows };
  }

  class FileSource {
    constructor(holder) {
      this.content = JSON.parse(holder.textContent);
    }

    async overview() {
      return this.content.overview;
    }

    async plots() {
      return this.content.plots;
    }

    async step({ solution, sections = [], head }) {
      const { savedAt } = this.content.overview;
      const [step, first] = [this.content.steps[solution], this.content.steps[savedAt]];
      const section = (title) => {
        const saved = step.sections[title];
        if (!saved) return { savedAt };
        return saved.blocks
          ? { blocks: saved.blocks.map((block, i) => completed(block, first.sections[title].blocks?.[i])) }
          : saved;
      };
      const found = Object.fromEntries(sections.map((title) => [title, section(title)]));
      return { head: head && step.head, nonzero: step.nonzero, sections: found, milliseconds: 0 };
    }
  }

  GenReg.sourceOf = ({ reportUrl, link }) =>
    reportUrl.startsWith("#") ? new FileSource(document.querySelector(reportUrl)) : new ServerSource(reportUrl, link);
})(window.GenReg);
