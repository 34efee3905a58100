// Each episode of the report in a viewer: the controller's run beside the person's.
import { Viewer } from "viewer";
import { lengthWords, write } from "viewer/format";
import { apart } from "viewer/track";

const PLAY_S = 20; // for a whole episode
const viewers = new Map();

function show(figure) {
  const { paths, time_s, reference, events, kind, land } = JSON.parse(figure.querySelector("script").textContent);
  const entities = [
    { id: "controller", colour: "#d9640a" },
    { id: "person", colour: "#1f6fb2", twin: "controller" },
    { id: "reference", colour: "#66727f", name: reference },
  ].flatMap((each) => (paths[each.id] ? [{ ...each, kind, time_s, path: paths[each.id] }] : []));
  const bars = events.map(([at_s, label]) => ({ row: "Events", label, start_s: at_s, end_s: at_s, className: "event", grave: true }));
  const viewer = new Viewer(figure.querySelector("div"));
  viewer.onDraw = () => {
    const points = ["controller", "person"].map((id) => viewer.entity(id).track.at(viewer.time_s)?.point);
    const words = points.every(Boolean) ? `${lengthWords(apart(...points))} apart` : "not both in view";
    write(figure.querySelector("figcaption output"), `${words} at ${viewer.timeWords(viewer.time_s)}`);
  };
  viewer.show({ entities, selected: "controller", other: "reference", land, bars, play_s: PLAY_S });
  viewer.seek(time_s.findLast((_, at) => entities.every(({ path }) => path[at])) ?? Infinity);
  return viewer;
}

// A viewer is made when its section is first unfolded, so that a long report opens quickly.
const viewerOf = (figure) => viewers.get(figure) ?? viewers.set(figure, show(figure)).get(figure);
for (const section of document.querySelectorAll("details.section")) {
  section.addEventListener("toggle", () => section.querySelectorAll("figure.episode").forEach((figure) => (section.open ? viewerOf(figure) : viewers.get(figure)?.pause())));
}
document.querySelectorAll("details[open] figure.episode").forEach(viewerOf);

// Paper cannot be unfolded, and a canvas in a folded section has not been drawn yet.
addEventListener("beforeprint", () => {
  const folded = document.querySelectorAll("details:not([open])");
  for (const details of folded) details.open = true;
  document.documentElement.classList.add("printing");
  for (const viewer of [...document.querySelectorAll("figure.episode")].map(viewerOf)) {
    viewer.rebuild();
    viewer.draw();
  }
  const restore = () => {
    document.documentElement.classList.remove("printing");
    for (const details of folded) details.open = false;
  };
  addEventListener("afterprint", restore, { once: true });
});
for (const link of document.querySelectorAll("#verdicts a")) {
  link.addEventListener("click", () => (document.querySelector(link.hash).open = true));
}
