// The left panel's callbacks that run in the browser, so that long lists need not travel to the server and back.
(function (dashboard, callbacks, GenReg) {
  "use strict";
  const KINDS = ["continuous", "categorical", "ordinal"];
  const counted = (count, noun) => `${GenReg.whole(count)} ${noun}${count === 1 ? "" : "s"}`;
  const key = (effect) => JSON.stringify(effect.toSorted());

  callbacks.applyMenus = (menus, controls) => {
    if (!menus) return;
    const update = (id, wanted) => {
      const now = dashboard.get(id);
      const differs = (name) => JSON.stringify(wanted[name] ?? null) !== JSON.stringify(now[name] ?? null);
      if (Object.keys(wanted).some(differs)) dashboard.set(id, wanted);
    };
    for (const id of controls.filter(({ setting }) => setting in menus.controls)) {
      update(id, { withdrawn: null, ...menus.controls[id.setting] });
    }
    update("scatter-pair", { data: menus.pair });
  };

  callbacks.searchColumns = (text) => text ?? "";

  callbacks.decorateColumns = (held, response) => {
    const kinds = KINDS.flatMap((kind) => (held[kind] ?? []).map((column) => [column, kind]));
    const tags = new Map(Object.entries(held.transform ?? {}));
    if (response) tags.set(response, tags.has(response) ? `${tags.get(response)} Y` : "Y");
    const limits = [
      held.filters?.length && counted(held.filters.length, "row filter"),
      held.exclude_rows?.length && counted(held.exclude_rows.length, "excluded row"),
    ].filter(Boolean);
    return [Object.fromEntries(kinds), Object.fromEntries(tags), `In force: ${limits.join(" and ")}.`, !limits.length];
  };

  callbacks.listEffects = (held, response) => {
    const forced = new Set((held.force ?? []).map(key));
    const curved = new Set(Object.keys(held.splines ?? {}));
    const items = (held.effects ?? []).map((effect) => {
      const dimmed = effect.includes(response);
      const tags = [effect.some((column) => curved.has(column)) && "spline", forced.has(key(effect)) && "forced"];
      return { label: effect.join("*"), dimmed, tag: dimmed ? "response" : tags.filter(Boolean).join(", ") };
    });
    dashboard.showFault(null);
    return [items, [], items.length ? `Effects (${GenReg.whole(items.length)})` : "Effects"];
  };
})(window.dashboard, window.dash_clientside.workspace, window.GenReg);
