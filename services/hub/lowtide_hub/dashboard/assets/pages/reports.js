import { get, send } from "../api.js";
import { h } from "../dom.js";
import { moment } from "../format.js";
import { badge, card, empty, facts, note } from "../parts.js";

const REPORT_MS = 600_000;
const RULES = "Months are in UTC. A closed month never changes. Corrections to it are adjustments in the next open month.";

export function reports({ act }) {
  const draw = (month, close) => {
    const [year, number] = month.split("-").map(Number);
    const [from, to] = [number - 1, number].map((index) => new Date(Date.UTC(year, index)).toISOString());
    const button = (label, ...what) => h("button", { onclick: () => act(() => download(...what)) }, label);
    const report = (format) =>
      button(`Report as ${format.toUpperCase()}`, ["report"], { from, to, format }, `lowtide-report-${month}.${format}`);
    return h("div", { "data-key": month }, card([month, close ? badge("Closed", "completed") : badge("Open", "pending")],
      close && facts(
        ["Closed", `${moment(close.closed_at)}, by Lowtide ${close.version}`],
        ["SHA-256 of all teams' export", close.sha256],
        ["Settled", close.method?.Settled]),
      h("div.tools",
        ["html", "csv"].map(report),
        button("Export for auditors", ["report", "runs"], { from, to }, `lowtide-runs-${month}.csv`))));
  };
  return {
    title: "Reports",
    load: () => get(["report", "months"]),
    render({ closed, open }) {
      const months = [...closed.map((close) => [close.month, close]), ...open.map((month) => [month])];
      if (!months.length) return empty("No receipt yet", "Each month appears here once a job has ended in it.");
      months.sort(([one], [other]) => other.localeCompare(one));
      return [months.map((each) => draw(...each)), note(RULES)];
    },
  };
}

export async function download(path, query, name) {
  const href = URL.createObjectURL(await (await send("GET", path, { query, answerMs: REPORT_MS })).blob());
  h("a", { href, download: name }).click();
  URL.revokeObjectURL(href);
}
