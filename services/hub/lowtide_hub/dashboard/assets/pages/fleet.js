import { get } from "../api.js";
import { h } from "../dom.js";
import { count, percent, plural } from "../format.js";
import { labelled } from "../listing.js";
import { card, choice, empty, note, tiles } from "../parts.js";
import { timeline } from "../timeline.js";
import { carbonTiles, moneyTile, withoutSaving } from "../totals.js";
import { download } from "./reports.js";

const SPANS = [["", "Fit the plan"], ["5", "Next 5 minutes"], ["180", "Next 3 hours"], ["1440", "Next day"], ["10080", "Next week"]];
const METHOD = "The baseline is each job run at once on its home cluster or, if it has none, on the cleanest cluster that " +
  "could have started it. A report keeps the two apart. Moving data is taken off what is avoided. " +
  "Energy is modelled, unless a receipt says that it was metered.";

export function fleet({ refresh, act }) {
  const span = labelled("Time shown", choice("span", SPANS));
  span.oninput = refresh;
  const save = (format) => act(() => download(["report"], { format }, `lowtide-report.${format}`));
  const report = (format) => h("button", { onclick: () => save(format) }, `Report as ${format.toUpperCase()}`);
  return {
    title: "Fleet",
    tools: h("div.tools", span, report("html"), report("csv")),
    load: () => get(["fleet"], { minutes: span.value }),
    render,
  };
}

function render(fleet, width) {
  const { totals, costs, counts, clusters } = fleet;
  if (!clusters.length) {
    const command = "lowtide clusters add NAME --zone GB --cpu 64 --mem-gb 256";
    return empty("No cluster yet", "Add one, and its carbon and jobs appear here.", command);
  }
  const [used, capacity] = ["used", "capacity"].map((key) => clusters.reduce((sum, cluster) => sum + cluster[key].cpu, 0));
  const isSynthetic = clusters.some((cluster) => cluster.carbon?.synthetic);
  const isPriced = costs.cost != null || clusters.some((cluster) => cluster.site.prices);
  const failed = counts.Failed ? h("a.danger", { href: "#/jobs?phase=Failed" }, count(counts.Failed)) : "0";
  return [
    tiles(
      ...carbonTiles(totals),
      isPriced && moneyTile(costs),
      ["Waiting", count(counts.Pending), `${count(counts.Running)} running`],
      ["Failed", failed, `${count(counts.Completed)} completed, ${count(counts.Cancelled)} cancelled`],
      ["Capacity in use", percent(used / capacity), `${count(used)} of ${plural(capacity, "CPU")}`]),
    withoutSaving(totals),
    fleet.warnings.map((warning) => h("p.alert.mild", warning)),
    card("Each grid's carbon, and the jobs planned on it", timeline(fleet, width)),
    note(isSynthetic && "This grid is synthetic. ", METHOD),
  ];
}
