import { get } from "../api.js";
import { h } from "../dom.js";
import { count, grams, NOTHING, plural, size } from "../format.js";
import { card, empty, meter, note, table, time } from "../parts.js";

const UNITS = { cpu: "CPUs", mem_gb: "Memory", gpu: "GPUs" };
const unitOf = (resource) => UNITS[resource] ?? resource.replace(/^gpu\/(.*)/, "$1 GPUs");
const part = (share) => `${count(Math.round(share * 1000) / 10)}%`;

const SHARES = "A share is the largest part that a team holds of any one resource. " +
  "Its due is what it would get, by weight and within its quota, if all unfinished work could start now.";

export const teams = () => ({ title: "Teams", load: () => get(["teams"]), render });

function render({ teams, admin }) {
  if (!teams.length) {
    return empty("No team yet", "A team has its own token, weight, quota and carbon budget.", "lowtide teams add NAME");
  }
  return [
    shares(admin ? [...teams, { name: "admin", share: admin }] : teams),
    h("div.cards", teams.map(limits)),
    webhooks(teams.flatMap((team) => team.webhooks.map((each) => ({ team: team.name, ...each })))),
  ];
}

const resultOf = ({ delivered, message }) => `${delivered ? "Delivered" : "Failed"}. ${message}`;

const shares = (rows) =>
  card("Shares of the fleet",
    table([
      ["Team", ({ name }) => name, "name"],
      ["Weight", ({ share }) => String(share.weight), "number"],
      ["Share", ({ share }) => part(share.current), "number"],
      ["Due", ({ share }) => part(share.due), "number"],
      ["Lately", ({ share }) => part(share.recent), "number"],
      ["Mostly", ({ share }) => (share.current || share.waiting_jobs ? unitOf(share.resource) : NOTHING)],
      ["Waiting", ({ share }) => (share.waiting_jobs ? `${plural(share.waiting_jobs, "job")}: ${size(share.waiting)}` : NOTHING)],
    ], rows, ({ name }) => name),
    note(SHARES));

const webhooks = (rows) =>
  rows.length > 0 && card("Webhooks",
    table([
      ["Team", ({ team }) => team, "word"],
      ["URL", ({ url }) => url, "text"],
      ["Events", ({ events }) => events?.join(", ") ?? "All", "text"],
      ["Last attempt", ({ last_result }) => time(last_result?.at)],
      ["Result", ({ last_result }) => (last_result ? resultOf(last_result) : NOTHING), "text"],
      ["Pending", ({ pending }) => count(pending), "number"],
      ["Given up", ({ given_up }) => count(given_up), "number"],
    ], rows, ({ id }) => id));

function limits({ name, groups, home_cluster, allowed_taints, allowed_node_labels, quota, carbon_budget_g, usage, share: { running } }) {
  const limit = (label, used, most, format = count) =>
    most == null ? h("div.meter", h("span", label), h("span.amount", `${format(used)}, no limit`)) : meter(label, used, most, `${format(used)} of ${format(most)}`);
  return card(name,
    note(home_cluster ? `Its home is ${home_cluster}, which is its jobs' baseline.` : "It has no home cluster."),
    groups.length > 0 && note(`Its sign-on groups: ${groups.join(", ")}.`),
    allowed_taints.length > 0 && note(`Its jobs may tolerate ${allowed_taints.join(", ")}.`),
    !allowed_node_labels.includes("*") && note(`Its jobs may select Nodes by ${allowed_node_labels.join(", ") || "no label"}.`),
    limit("Carbon this month", usage.receipts_g + usage.estimates_g, carbon_budget_g, grams),
    note(`${grams(usage.receipts_g)} on receipts, and about ${grams(usage.estimates_g)} to come.`),
    limit("CPUs in use", running.cpu, quota.cpu),
    limit("GiB of memory in use", running.mem_gb, quota.mem_gb),
    limit("GPUs in use", running.gpu, quota.gpu),
    Object.entries(quota.gpus).map(([type, most]) => limit(`${type} GPUs in use`, running[`gpu/${type}`] ?? 0, most)),
    limit("Unfinished jobs", usage.jobs, quota.jobs));
}
