// Where a report's content comes from: the server, or the exported file that holds it.
(function (GenReg) {
  "use strict";

  const MOST_KEPT = 600;

  class ServerSource {
    constructor(url, link) {
      this.url = url;
      this.kept = new Map();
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

    // The answers that a drag needs are kept, so that going back over a solution costs nothing.
    step(ask) {
      const key = JSON.stringify(ask);
      const reply = this.kept.get(key) ?? this.json(`${this.url}/step?${new URLSearchParams({ ask: key })}`);
      if (!ask.head) return reply;
      if (this.kept.size >= MOST_KEPT) this.forget();
      this.kept.set(key, reply);
      reply.catch(() => this.kept.delete(key));
      return reply;
    }

    knows(ask) {
      return this.kept.has(JSON.stringify(ask));
    }

    forget() {
      this.kept.clear();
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

    knows() {
      return true;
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
