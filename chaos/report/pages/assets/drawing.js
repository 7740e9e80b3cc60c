// Draws the lanes and charts for a stretch of time. The work depends on pixels, not on events.

const AXIS = 22;
const ROW = 18;
const STRIP = 6;
const CHART = 84;
const LETTER = 6.4;
const WIDE_LETTER = 6.9;
const NARROW = 600;
const MOST_ROWS = 4;
const BOXES = ["step", "settle", "fault", "unproven"];
const STRIPS = [["leader", "down"], ["blind"]];
const TICKS = [0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800];

function clock(seconds, digits = 2) {
  const rounded = Number(Math.max(seconds, 0).toFixed(digits));
  if (rounded < 60) return `${rounded.toFixed(digits)}s`;
  const minutes = Math.floor(rounded / 60);
  const rest = (rounded % 60).toFixed(digits).padStart(digits ? digits + 3 : 2, "0");
  if (minutes < 60) return `${minutes}:${rest}`;
  return `${Math.floor(minutes / 60)}:${String(minutes % 60).padStart(2, "0")}:${rest}`;
}

function shape(parent, tag, attributes, text) {
  const element = document.createElementNS(parent.namespaceURI, tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  if (text !== undefined) element.textContent = text;
  return parent.appendChild(element);
}

function fitted(text, width, letter = LETTER) {
  const room = Math.floor(width / letter);
  return text.length <= room ? text : `${text.slice(0, Math.max(room - 1, 0))}…`;
}

// The index of the last point at or before a time, or -1.
function pointAt(points, time) {
  let [low, high] = [0, points.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (points[middle][0] <= time) low = middle + 1;
    else high = middle;
  }
  return low - 1;
}

function spansOf(lane, kinds, labels) {
  return kinds
    .flatMap((kind) =>
      (lane.spans[kind] ?? []).map(([start, end, label]) => ({
        start, end, kind, label: labels[label],
      })),
    )
    .sort((one, other) => one.start - other.start);
}

// Spans that overlap go on different rows.
function packed(spans) {
  const rows = [[]];
  for (const span of spans) {
    let row = rows.find((each) => !each.length || each.at(-1).end <= span.start);
    if (!row && rows.length < MOST_ROWS) rows.push((row = []));
    (row ?? rows.at(-1)).push(span);
  }
  return rows;
}

function roundedUp(value) {
  const unit = 10 ** Math.floor(Math.log10(Math.max(value, 1)));
  const factor = [1, 1.5, 2, 3, 4, 5, 6, 8, 10].find((each) => each * unit >= value);
  return Math.ceil(unit * factor);
}

function repeatsOf(finding) {
  return finding.repeats.map(([since, at, lane, subject]) => ({
    ...finding, since, at, lane, text: `${finding.text} again, ${subject}`, isRepeat: true,
  }));
}

class Drawing {
  constructor(svg, data) {
    this.svg = svg;
    this.data = data;
    // The repeats come last, so that they never take the place of a first marker.
    this.subjects = [...data.findings, ...data.doubts, ...data.findings.flatMap(repeatsOf)];
    this.lanes = data.lanes.map((lane) => ({
      name: lane.name,
      rows: packed(spansOf(lane, BOXES, data.labels)),
      strips: STRIPS.map((kinds) => spansOf(lane, kinds, data.labels)),
    }));
  }

  x(time) {
    const share = (time - this.from) / (this.to - this.from);
    return this.left + Math.min(Math.max(share, 0), 1) * (this.right - this.left);
  }

  time(x) {
    const share = Math.min(Math.max((x - this.left) / (this.right - this.left), 0), 1);
    return this.from + share * (this.to - this.from);
  }

  draw(from, to) {
    const width = this.svg.getBoundingClientRect().width;
    const longest = Math.max(8, ...this.lanes.map((lane) => lane.name.length));
    const left = Math.round(Math.min(longest * 7.6 + 16, width / 4));
    Object.assign(this, { from, to, left, right: Math.max(width - 10, left + 1) });
    this.svg.replaceChildren();
    [this.back, this.front] = [shape(this.svg, "g", {}), shape(this.svg, "g", {})];
    let y = AXIS;
    const middles = this.lanes.map((lane) => {
      const top = y;
      y = this.drawLane(lane, top) + 3;
      return (top + y - 3) / 2;
    });
    this.belowLanes = y;
    for (const chart of this.data.charts) y = this.drawChart(chart, y);
    this.drawAxis(y);
    this.drawMarkers(middles, y);
    this.svg.setAttribute("height", y + AXIS);
  }

  drawAxis(bottom) {
    const least = ((this.to - this.from) * 90) / (this.right - this.left);
    const step = TICKS.find((each) => each >= least) ?? 3600 * Math.ceil(least / 3600);
    const digits = step < 0.1 ? 2 : step < 1 ? 1 : 0;
    for (let count = Math.ceil(this.from / step); count * step <= this.to; count++) {
      const x = Math.round(this.x(count * step)) + 0.5;
      shape(this.back, "path", { class: "grid", d: `M${x} ${AXIS - 4}V${bottom}` });
      const anchor = x > this.right - 30 ? "end" : "middle";
      for (const y of [12, bottom + 15]) {
        const place = { class: "tick", x, y, "text-anchor": anchor };
        shape(this.back, "text", place, clock(count * step, digits));
      }
    }
  }

  drawLane(lane, top) {
    let y = top + 3;
    for (const row of lane.rows) {
      this.drawSpans(row, y, ROW - 2);
      y += ROW;
    }
    for (const strip of lane.strips) {
      this.drawSpans(strip, y + 1, STRIP - 1);
      y += STRIP;
    }
    const height = y + 3 - top;
    shape(this.back, "rect", { class: "band", x: 0, y: top, width: this.right, height, rx: 4 });
    const place = { class: "name", x: 8, y: top + height / 2 + 4 };
    shape(this.front, "text", place, fitted(lane.name, this.left - 10, 7.6));
    return top + height;
  }

  drawSpans(spans, y, height) {
    const slivers = new Map();
    for (const span of spans) {
      if (span.end < this.from || span.start > this.to) continue;
      const [x, end] = [this.x(span.start), this.x(span.end)];
      const width = end - x;
      if (width >= 6 && height > STRIP) {
        const box = { x: x + 0.5, y: y + 0.5, width: width - 1, height: height - 1, rx: 2 };
        shape(this.front, "rect", { class: `box ${span.kind}`, ...box });
        const text = fitted(span.label, width - 8);
        if (text.length > 3) shape(this.front, "text", { x: x + 5, y: y + 12 }, text);
        continue;
      }
      if (!slivers.has(span.kind)) slivers.set(span.kind, new Float32Array(this.right + 2));
      const cover = slivers.get(span.kind);
      for (let pixel = Math.floor(x); pixel <= end; pixel++) {
        cover[pixel] += Math.max(Math.min(end, pixel + 1) - Math.max(x, pixel), 0.001);
      }
    }
    for (const [kind, cover] of slivers) this.drawCover(kind, cover, y, height);
  }

  // A crowded pixel is as strong as the share of it that is covered. A lone one is always clear.
  drawCover(kind, cover, y, height) {
    const paths = ["", "", "", ""];
    cover.forEach((share, x) => {
      const alone = !cover[x - 2] && !cover[x + 2];
      const level = alone ? 3 : Math.min(Math.floor(share * 4), 3);
      if (share) paths[level] += `M${x} ${y}h1v${height}h-1z`;
    });
    paths.forEach((d, level) => {
      const opacity = (level + 1) / 4;
      if (d) shape(this.front, "path", { class: `solid ${kind}`, d, opacity });
    });
  }

  drawChart(chart, top) {
    const ceiling = this.drawHeading(chart, top + 22) + 10;
    const floor = ceiling + CHART;
    const columns = chart.lines.map((line) => this.columns(line.points));
    const peak = columns.flat().reduce((most, column) => Math.max(most, column.high ?? 0), 0);
    const most = roundedUp(peak);
    const y = (value) => Math.round(2 * (floor - (value / most) * CHART)) / 2;
    for (const value of [0, most]) {
      shape(this.back, "path", { class: "grid", d: `M${this.left} ${y(value)}H${this.right}` });
      const place = { class: "tick", x: this.left - 8, y: y(value), dy: 4, "text-anchor": "end" };
      shape(this.back, "text", place, value.toLocaleString("en"));
    }
    chart.lines.forEach((line, number) => {
      // Nodes of one kind often have the same values, and would hide each other.
      const lift = line.colour.startsWith("node") ? 1.5 * (number % 3) : 0;
      this.drawLine(line.colour, columns[number], (value) => y(value) - lift);
    });
    return floor;
  }

  // The title and the legend, on as many rows as they need. Returns the last row's baseline.
  drawHeading(chart, y) {
    const start = this.right < NARROW ? 0 : this.left + 6;
    const keys = [...chart.lines, ...(chart.note ? [{ name: chart.note }] : [])];
    shape(this.front, "text", { class: "title", x: start, y }, chart.title);
    let x = start + chart.title.length * 7.6 + 14;
    for (const { name, colour } of keys) {
      const text = fitted(name, this.right - start - 12, WIDE_LETTER);
      const width = text.length * WIDE_LETTER + 12;
      if (x + width > this.right) [x, y] = [start, y + 15];
      if (colour) shape(this.front, "circle", { class: `solid ${colour}`, cx: x + 4, cy: y - 4, r: 4 });
      shape(this.front, "text", { class: "key", x: x + 12, y }, text);
      x += width + 8;
    }
    return y;
  }

  // The points in view, gathered by pixel: their range, and the value that each pixel ends on.
  columns(points) {
    const columns = [];
    const end = pointAt(points, this.to);
    for (let index = Math.max(pointAt(points, this.from), 0); index <= end; index++) {
      const [time, value] = points[index];
      const x = Math.round(this.x(time));
      if (columns.at(-1)?.x !== x) columns.push({ x });
      const column = columns.at(-1);
      column.last = value;
      if (value === null) continue;
      column.low = Math.min(column.low ?? value, value);
      column.high = Math.max(column.high ?? value, value);
    }
    return columns;
  }

  // The line follows each pixel's peak, and a faint stroke below it shows the pixel's range.
  drawLine(colour, columns, y) {
    let [line, range, joined] = ["", "", false];
    columns.forEach(({ x, low, high, last }, index) => {
      const next = columns[index + 1]?.x ?? this.right;
      if (high !== undefined) {
        line += joined ? `V${y(high)}` : `M${x} ${y(high)}`;
        if (low < high) range += `M${x} ${y(high)}h1V${y(low)}h-1z`;
        if (next - x <= 2) line += `H${next}`;
        else if (last !== null) line += `V${y(last)}H${next}`;
      }
      joined = high !== undefined && (last !== null || next - x <= 2);
    });
    shape(this.front, "path", { class: `range ${colour}`, d: range });
    shape(this.front, "path", { class: `line ${colour}`, d: line });
  }

  drawMarkers(middles, bottom) {
    this.markers = [];
    const lastAt = new Map();
    for (const subject of this.subjects) {
      if (subject.at < this.from || subject.at > this.to) continue;
      const [at, y] = [this.x(subject.at), middles[subject.lane]];
      const track = `${subject.id} ${subject.lane}`;
      if (at - lastAt.get(track) < 19) continue;
      lastAt.set(track, at);
      // Markers that would cover each other line up to the left, a few at most.
      const x = [0, 17, 34, 51].map((shift) => at - shift).find((each) => !this.markerAt(each, y, 14));
      if (x === undefined) continue;
      this.markers.push({ x, y, subject });
      if (subject.isRepeat) continue;
      shape(this.front, "path", { class: `moment ${subject.kind}`, d: `M${at} ${AXIS}V${bottom}` });
      const since = `M${this.x(subject.since)} ${y - 4}v8m0 -4H${at}`;
      shape(this.front, "path", { class: `line ${subject.kind}`, d: since });
    }
    for (const { x, y, subject } of this.markers) {
      const look = subject.isRepeat ? "repeat" : "marker";
      const marker = shape(this.front, "g", { class: `${look} ${subject.kind}` });
      shape(marker, "circle", { cx: x, cy: y, r: subject.isRepeat ? 8 : 9 });
      shape(marker, "text", { x, y: y + 4, "text-anchor": "middle" }, subject.sign);
    }
  }

  // The finding or doubt whose marker is nearest to a place, if any is within reach.
  markerAt(x, y, reach) {
    const distance = (marker) => Math.hypot(marker.x - x, marker.y - y);
    const near = this.markers.filter((marker) => distance(marker) < reach);
    return near.sort((one, other) => distance(one) - distance(other))[0]?.subject;
  }
}
