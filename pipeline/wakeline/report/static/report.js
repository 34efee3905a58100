// Each episode of the report: the demonstration and the run side by side, under one time slider.
import { Chart, pointAt } from "chart";

const COLOURS = { reference: "#7b8794", person: "#1f6fb2", controller: "#d9640a" };

function show(figure) {
  const { paths, time_s: times } = JSON.parse(figure.querySelector("script").textContent);
  const slider = figure.querySelector("input");
  const flies = paths.person.some((point) => point?.[2] > 50);
  const charts = [...figure.querySelectorAll("canvas")].map((canvas) => new Chart(canvas));
  const draw = () => {
    const index = Number(slider.value);
    for (const chart of charts.filter(({ canvas }) => canvas.clientWidth)) {
      const who = chart.canvas.dataset.who;
      chart.clear();
      chart.fit(Object.keys(COLOURS).flatMap((name) => paths[name] ?? []));
      chart.line(paths.person, COLOURS.person, { width: 1, alpha: 0.3 });
      if (paths.reference) chart.track(paths.reference, index, COLOURS.reference);
      chart.track(paths[who], index, COLOURS[who]);
      chart.scaleBar();
      if (flies && paths[who][index]) chart.text(`height ${paths[who][index][2].toLocaleString("en")} m`, 10, 18);
    }
    const [person, controller] = [paths.person, paths.controller].map((path) => pointAt(path, index));
    const apart = person && Math.round(Math.hypot(...person.map((value, axis) => value - controller[axis])));
    figure.querySelector("output").textContent = `${Math.round(times[index])} s` + (person ? `, ${apart} m apart` : "");
  };
  slider.addEventListener("input", draw);
  new ResizeObserver(draw).observe(figure);
  return draw;
}

const drawings = [...document.querySelectorAll("figure.episode")].map(show);
// Paper cannot be unfolded, and a canvas in a folded section has not been drawn yet.
addEventListener("beforeprint", () => {
  const folded = document.querySelectorAll("details:not([open])");
  for (const details of folded) details.open = true;
  for (const draw of drawings) draw();
  addEventListener("afterprint", () => folded.forEach((details) => (details.open = false)), { once: true });
});
for (const link of document.querySelectorAll("#verdicts a")) {
  link.addEventListener("click", () => (document.querySelector(link.hash).open = true));
}
