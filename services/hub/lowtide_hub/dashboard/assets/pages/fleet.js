import { get } from "../api.js";
import { h } from "../dom.js";
import { count, percent, plural } from "../format.js";
import { card, choice, empty, note, tiles } from "../parts.js";
import { timeline } from "../timeline.js";
import { carbonTiles, withoutSaving } from "../totals.js";
import { download } from "./reports.js";

const SPANS = [["", "Fit the plan"], ["5", "Next 5 minutes"], ["180", "Next 3 hours"], ["1440", "Next day"], ["10080", "Next week"]];

export function fleet({ refresh, act }) {
  const span = choice("span", SPANS);
  Object.assign(span, { oninput: refresh, ariaLabel: "Time shown" });
  const report = (format) => h("button", { onclick: () => act(() => download(["report"], { format }, `lowtide-report.${format}`)) }, `Report as ${format.toUpperCase()}`);
  return {
    title: "Fleet",
    tools: h("div.tools", span, report("html"), report("csv")),
    load: () => get(["fleet"], { minutes: span.value }),
    render,
  };
}

function render(fleet, width) {
  const { totals, counts, clusters } = fleet;
  if (!clusters.length) {
    return empty("No cluster yet", "Add one, and its carbon and jobs appear here.", "lowtide clusters add NAME --zone GB --cpu 64 --mem-gb 256");
  }
  const [used, capacity] = ["used", "capacity"].map((key) => clusters.reduce((sum, cluster) => sum + cluster[key].cpu, 0));
  const isSynthetic = clusters.some((cluster) => cluster.carbon?.synthetic);
  return [
    tiles(
      ...carbonTiles(totals),
      ["Waiting", count(counts.Pending), `${count(counts.Running)} running, ${count(counts.Completed)} completed`],
      ["Capacity in use", percent(used / capacity), `${count(used)} of ${plural(capacity, "CPU")}`]),
    withoutSaving(totals),
    fleet.warnings.map((warning) => h("p.alert.mild", warning)),
    card("Each grid's carbon, and the jobs planned on it", timeline(fleet, width)),
    note(isSynthetic && "This grid is synthetic. ", "The baseline is each job run at once on its home cluster or, if it has none, on the cleanest cluster that could have started it. A report keeps the two apart. Moving data is taken off what is avoided. Energy is modelled, unless a receipt says that it was metered."),
  ];
}
