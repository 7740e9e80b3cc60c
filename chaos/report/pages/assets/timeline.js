// Moving about in the drawing, and reading it.

const NARROWEST = 0.2;
const READOUT_LINES = 14;

class Timeline {
  // `moved` is told when the reader has moved the view, and `open` of a marker that was chosen.
  constructor(data, { moved, open }) {
    Object.assign(this, { data, moved, open });
    for (const id of ["plot", "brush", "cursor", "readout", "range"]) {
      this[id] = document.getElementById(id);
    }
    this.drawing = new Drawing(document.getElementById("drawing"), data);
    this.spans = this.drawing.lanes.map((lane) => [...lane.rows, ...lane.strips].flat());
    const starts = this.spans.flat().map((span) => span.start);
    const moments = new Set([...starts, ...this.drawing.subjects.map((subject) => subject.at)]);
    this.moments = [...moments].sort((one, other) => one - other);
    this.findings = [...data.findings].sort((one, other) => one.at - other.at);
    this.finding = null;
    this.at = null;
    this.show(0, data.end);
    this.listen();
  }

  show(from, to) {
    const length = Math.min(Math.max(to - from, NARROWEST), this.data.end);
    this.from = Math.min(Math.max(from, 0), this.data.end - length);
    this.to = this.from + length;
    this.drawing.draw(this.from, this.to);
    this.plot.classList.toggle("zoomed", this.isZoomed);
    this.range.textContent = `${clock(this.from)} to ${clock(this.to)}`;
    this.point(this.at !== null && this.sees(this.at) ? this.at : null);
  }

  get isZoomed() {
    return this.to - this.from < this.data.end - 1e-6;
  }

  sees(time) {
    return this.from <= time && time <= this.to;
  }

  zoom(factor, centre = this.at ?? (this.from + this.to) / 2) {
    const bounded = Math.max(factor, NARROWEST / (this.to - this.from));
    this.show(centre - (centre - this.from) * bounded, centre + (this.to - centre) * bounded);
  }

  pan(share) {
    const shift = (this.to - this.from) * share;
    this.show(this.from + shift, this.to + shift);
  }

  stepToMoment(direction) {
    const now = this.at ?? (direction > 0 ? this.from - 1e-6 : this.to + 1e-6);
    const next =
      direction > 0 ? this.moments.find((t) => t > now) : this.moments.findLast((t) => t < now);
    if (next === undefined) return;
    const half = (this.to - this.from) / 2;
    if (!this.sees(next)) this.show(next - half, next + half);
    this.point(next);
  }

  stepToFinding(direction) {
    const count = this.findings.length;
    const now = this.finding ? this.findings.indexOf(this.finding) : direction > 0 ? -1 : 0;
    if (count) this.showFinding(this.findings[(now + direction + count) % count]);
  }

  showFinding(finding) {
    this.finding = finding;
    this.show(Math.max(finding.from - 10, 0), Math.min(finding.at + 5, this.data.end));
    this.point(finding.at);
  }

  showMoment(time) {
    this.show(time - 10, time + 20);
    this.point(time);
  }

  // Puts the cursor at a time, or takes it away, and says what was going on then.
  point(time, top = this.drawing.belowLanes + 30) {
    this.at = time;
    this.cursor.hidden = time === null;
    this.readout.replaceChildren();
    if (time === null) return;
    for (const [name, text] of [[clock(time), ""], ...this.describe(time)]) {
      const line = this.readout.appendChild(document.createElement("div"));
      line.appendChild(document.createElement("b")).textContent = name;
      line.append(` ${text}`);
    }
    const x = this.drawing.x(time);
    const { offsetWidth: width, offsetHeight: height } = this.readout;
    const left = x + 16 + width < this.plot.clientWidth ? x + 16 : Math.max(x - 16 - width, 0);
    this.cursor.style.left = `${x}px`;
    this.readout.style.left = `${left}px`;
    this.readout.style.top = `${Math.max(Math.min(top, this.plot.clientHeight - height), 0)}px`;
  }

  get pixel() {
    return (this.to - this.from) / (this.drawing.right - this.drawing.left);
  }

  // The findings and doubts of a time, the nearest first. The chosen one leads among equals.
  subjectsAt(time) {
    const reach = 9 * this.pixel;
    const distance = (subject) => Math.abs(subject.at - time);
    const isChosen = (subject) => subject === this.finding;
    const near = this.drawing.subjects
      .filter((subject) => subject.since - reach <= time && time <= subject.at + reach)
      .sort((one, other) => distance(one) - distance(other) || isChosen(other) - isChosen(one));
    return [...Map.groupBy(near, ({ id }) => id).values()].map(([nearest]) => nearest);
  }

  // Opens what the readout names first, or with no readout the finding that was last shown.
  openNamed() {
    const subject = this.at === null ? this.finding : this.subjectsAt(this.at)[0];
    if (subject) this.open(subject);
  }

  describe(time) {
    const { pixel } = this;
    const findings = this.subjectsAt(time).map(({ id, text }) => [id.replace("-", " "), text]);
    const lanes = this.spans.flatMap((spans, lane) =>
      spans
        .filter(({ start, end }) =>
          end - start < 2 * pixel ? Math.abs(start - time) <= 2 * pixel : start <= time && time < end,
        )
        .sort((one, other) => Math.abs(one.start - time) - Math.abs(other.start - time))
        .slice(0, 3)
        .map((span) => [this.data.lanes[lane].name, span.label]),
    );
    const charts = this.data.charts.map((chart) => {
      const values = chart.lines.slice(0, 8).map(({ name, points }) => {
        return `${name} ${points[pointAt(points, time)]?.[1] ?? "unknown"}`;
      });
      return [chart.title, values.join(", ")];
    });
    return [...[...findings.slice(0, 4), ...lanes].slice(0, READOUT_LINES), ...charts];
  }

  press(key) {
    const action = {
      "+": () => this.zoom(0.5),
      "=": () => this.zoom(0.5),
      "-": () => this.zoom(2),
      0: () => this.show(0, this.data.end),
      ArrowLeft: () => this.pan(-0.2),
      ArrowRight: () => this.pan(0.2),
      "[": () => this.stepToMoment(-1),
      "]": () => this.stepToMoment(1),
      p: () => this.stepToFinding(-1),
      n: () => this.stepToFinding(1),
      Escape: () => this.point(null),
    }[key];
    action?.();
    if (action) this.moved();
    return Boolean(action);
  }

  listen() {
    this.plot.addEventListener("keydown", (event) => {
      const shortcut = (event.ctrlKey || event.metaKey || event.altKey) && !"[]".includes(event.key);
      if (event.key === "Enter") this.openNamed();
      if (!shortcut && this.press(event.key)) event.preventDefault();
    });
    for (const button of document.querySelectorAll("[data-key]")) {
      button.addEventListener("click", () => this.press(button.dataset.key));
    }
    addEventListener("resize", () => this.show(this.from, this.to));
  }
}
