// The timeline under a mouse, a finger or a wheel.

const LEAST_DRAG = 5;

function listenToPointer(timeline) {
  const { plot, brush, drawing } = timeline;
  const placeOf = (event) => {
    const box = plot.getBoundingClientRect();
    return { x: event.clientX - box.left, y: event.clientY - box.top };
  };
  const read = ({ x, y }) => timeline.point(drawing.time(x), y + 24);
  let drag = null;
  let tapped = null;

  plot.addEventListener("pointerdown", (event) => {
    tapped = null;
    if (event.button !== 0) return;
    const { from, to, isZoomed } = timeline;
    drag = { x: placeOf(event).x, from, to, moves: isZoomed && !event.shiftKey, began: false };
    plot.setPointerCapture(event.pointerId);
  });

  plot.addEventListener("pointermove", (event) => {
    const place = placeOf(event);
    if (drag) drag.began ||= Math.abs(place.x - drag.x) >= LEAST_DRAG;
    if (drag?.began && drag.moves) {
      const shift = ((drag.x - place.x) * (drag.to - drag.from)) / (drawing.right - drawing.left);
      timeline.show(drag.from + shift, drag.to + shift);
    } else if (drag?.began) {
      const [left, width] = [Math.min(drag.x, place.x), Math.abs(place.x - drag.x)];
      Object.assign(brush.style, { left: `${left}px`, width: `${width}px` });
      brush.hidden = false;
    }
    read(place);
  });

  plot.addEventListener("pointerup", (event) => {
    const place = placeOf(event);
    if (!drag) return;
    if (!drag.began) {
      tapped = drawing.markerAt(place.x, place.y, event.pointerType === "mouse" ? 10 : 18);
      return tapped ? undefined : read(place);
    }
    const ends = [drag.x, place.x].map((x) => drawing.time(x));
    if (!drag.moves) timeline.show(Math.min(...ends), Math.max(...ends));
    timeline.moved();
  });

  // A tap's click follows its pointerup, and would hit whatever a jump had put under the finger.
  plot.addEventListener("click", () => {
    if (tapped) timeline.open(tapped);
    tapped = null;
  });

  plot.addEventListener("lostpointercapture", () => {
    drag = null;
    brush.hidden = true;
  });
  // A finger leaves after every tap, and what it read must stay.
  plot.addEventListener("pointerleave", (event) => {
    if (event.pointerType === "mouse") timeline.point(null);
  });
  plot.addEventListener("pointercancel", () => timeline.point(null));
  plot.addEventListener("dblclick", () => timeline.press("0"));

  let resting;
  const onWheel = (event) => {
    const sideways = Math.abs(event.deltaX) > Math.abs(event.deltaY);
    const time = drawing.time(placeOf(event).x);
    if (event.ctrlKey || event.metaKey) timeline.zoom(1.004 ** event.deltaY, time);
    else if (sideways) timeline.pan(event.deltaX / plot.clientWidth);
    else return;
    event.preventDefault();
    clearTimeout(resting);
    resting = setTimeout(timeline.moved, 200);
  };
  plot.addEventListener("wheel", onWheel, { passive: false });
}
