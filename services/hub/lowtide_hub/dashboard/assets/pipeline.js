// Draws a pipeline: a box for each step, to the right of those that it runs after.

import { h } from "./dom.js";
import { card, note, pageOf, whenDue } from "./parts.js";

const [WIDTH, HEIGHT, ACROSS, DOWN, EDGE] = [168, 44, 44, 12, 3];
const LONGEST_NAME = 17;

/** `steps` come in order, each behind those that it runs after. */
export function pipeline({ steps, is_whole }, shown, team) {
  const [placed, heights] = [new Map(), []];
  for (const step of steps) {
    const column = Math.max(0, ...step.after.map((name) => (placed.get(name)?.column ?? -1) + 1));
    heights[column] = (heights[column] ?? 0) + 1;
    placed.set(step.job_id, { step, column, row: heights[column] - 1 });
  }
  const rows = Math.max(...heights);
  for (const each of placed.values()) {
    each.x = EDGE + each.column * (WIDTH + ACROSS);
    each.y = EDGE + (each.row + (rows - heights[each.column]) / 2) * (HEIGHT + DOWN);
  }
  const boxes = [...placed.values()];
  const size = { width: heights.length * (WIDTH + ACROSS) - ACROSS + 2 * EDGE, height: rows * (HEIGHT + DOWN) - DOWN + 2 * EDGE };
  return card("Pipeline",
    h("div.scroll.pipeline", { tabindex: 0, role: "region", "aria-label": "The steps of its pipeline" },
      h("svg", size,
        boxes.map((to) => to.step.after.map((name) => placed.has(name) && link(placed.get(name), to))),
        boxes.map((each) => box(each, each.step.job_id === shown, team)))),
    !is_whole && note(`Only the nearest ${steps.length} steps are drawn.`));
}

function link(from, to) {
  const [x, y, endY] = [from.x + WIDTH, from.y + HEIGHT / 2, to.y + HEIGHT / 2];
  const bend = to.x - ACROSS / 2;
  return h("path.link", { d: `M${x} ${y}H${to.x - ACROSS}C${bend} ${y} ${bend} ${endY} ${to.x - 6} ${endY}H${to.x}m-5 -4l5 4l-5 4` });
}

function box({ step, x, y }, isShown, team) {
  const name = step.job_id;
  const timing = step.late ? "late" : step.phase === "Pending" && step.start && whenDue(step.start);
  const state = [step.phase, timing].filter(Boolean).join(", ");
  return h("svg:a.step", { href: pageOf("jobs", name, team), "data-key": name, "data-kind": step.phase.toLowerCase(), "aria-current": isShown && "page" },
    h("title", `${name}: ${state}${step.after.length ? `; after ${step.after.join(", ")}` : ""}`),
    h("rect", { x, y, width: WIDTH, height: HEIGHT, rx: 8 }),
    h("text.name", { x: x + 10, y: y + 18 }, name.length > LONGEST_NAME ? `${name.slice(0, 8)}…${name.slice(-8)}` : name),
    h("text", { x: x + 10, y: y + 34 }, state));
}
