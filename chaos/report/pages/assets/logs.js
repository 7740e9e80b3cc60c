// The lines of all nodes around a finding or a doubt, with a filter.

function element(parent, tag, properties = {}) {
  return parent.appendChild(Object.assign(document.createElement(tag), properties));
}

// A number is matched whole, since `alpha.2` and `alpha.20` are two jobs. The start of a
// hexadecimal id still finds it.
function patternOf(wanted) {
  const before = /^\d/.test(wanted) ? "(?<!\\d)" : "";
  const after = /\d$/.test(wanted) ? "(?!\\d+(?![a-f\\d]))" : "";
  return new RegExp(before + wanted.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&") + after, "i");
}

class LogView {
  constructor(container, view, nodes) {
    container.replaceChildren();
    const toolbar = element(container, "div", { className: "toolbar" });
    const search = { type: "search", placeholder: "Filter by text", ariaLabel: "Filter by text" };
    this.search = element(toolbar, "input", search);
    const shown = new Set(view.lines.map(([, node]) => node));
    this.nodes = nodes.map((name, node) => shown.has(node) && this.choice(toolbar, name, true));
    this.onlyUnusual = this.choice(toolbar, "only unusual", false);
    this.count = element(toolbar, "output", { className: "muted" });
    this.box = element(container, "div", { className: "lines", tabIndex: 0 });
    this.moment = view.moment;
    this.rows = this.drawRows(view, nodes);
    toolbar.addEventListener("input", () => this.filter());
    this.filter();
  }

  choice(toolbar, name, checked) {
    const label = element(toolbar, "label");
    const box = element(label, "input", { type: "checkbox", checked });
    label.append(` ${name}`);
    return box;
  }

  drawRows(view, nodes) {
    const table = element(this.box, "table", { className: "moments" });
    const marks = view.marks.map(([at, kind, text]) => ({ at, kind, text }));
    const lines = view.lines.map(([at, node, text, unusual, job]) => {
      return { at, node, text, unusual, kind: job ? "job" : "" };
    });
    const rows = [...marks, ...lines].sort((one, other) => one.at - other.at);
    for (const row of rows) {
      const isLine = row.node !== undefined;
      row.element = element(table, "tr", { className: row.kind });
      element(row.element, "td", { className: "n", textContent: clock(row.at) });
      const who = isLine ? `who node-${row.node % 6}` : "who";
      element(row.element, "td", { className: who, textContent: isLine ? nodes[row.node] : row.kind });
      const cell = element(row.element, "td", { className: isLine ? "log" : "" });
      (row.unusual ? element(cell, "mark") : cell).textContent = row.text;
    }
    return rows;
  }

  // The faults stay, whatever the filter.
  filter() {
    const wanted = patternOf(this.search.value);
    const lines = this.rows.filter((row) => row.node !== undefined);
    for (const row of lines) {
      const isChosen = this.nodes[row.node].checked && (row.unusual || !this.onlyUnusual.checked);
      row.element.hidden = !(isChosen && wanted.test(row.text));
    }
    const count = lines.filter((row) => !row.element.hidden).length;
    this.count.textContent = `${count} of ${lines.length} lines`;
    const there = this.rows.find((row) => row.at >= this.moment && !row.element.hidden);
    if (there) this.box.scrollTop = there.element.offsetTop - this.box.clientHeight / 2;
  }
}
