import { get } from "../api.js";
import { h } from "../dom.js";
import { percent, plural } from "../format.js";
import { badge, card, empty, meter, note, table, time } from "../parts.js";

const ADVICE = "Run the pinning agent on a libvirt host, with LOWTIDE_AMQP_URL set.";

export const hosts = () => ({
  title: "Hosts",
  load: () => get(["hosts"]),
  render: ({ hosts }) => (hosts.length ? hosts.map(draw) : empty("No host has reported", ADVICE, "lowtide serve cpu-scheduler")),
});

const nameOf = ({ vm, index }) => `${vm}/${index}`;

/** A long name takes more lines, since VMs often differ only in how their names end. */
const pin = (vcpu) =>
  h("span.pin", { title: `vCPU ${vcpu.index} of ${vcpu.vm}` }, h("span", nameOf(vcpu)), h("span", percent(vcpu.load)));

function draw(host) {
  const { name, policy, dry_run, simulated, stale, pcpus, vcpus, warnings } = host;
  const pins = Map.groupBy(vcpus, (vcpu) => vcpu.pcpu);
  const cell = ({ index, load, reserved }) =>
    h("li", { "data-idle": !pins.has(index) },
      meter(`pCPU ${index}`, load, 1, percent(load)),
      pins.get(index)?.map(pin) ?? h("span.pin", reserved ? "reserved" : "no pinned vCPU"));
  const nodes = [...Map.groupBy(pcpus, (pcpu) => pcpu.numa)];
  const online = new Set(pcpus.map((pcpu) => pcpu.index));
  const unpinned = vcpus.filter((vcpu) => !online.has(vcpu.pcpu));
  const badges = [
    simulated && badge("Simulated", "pending"),
    badge(policy, "running"),
    dry_run && badge("Dry run", "pending"),
    stale && badge("Stale", "late"),
  ];
  return card([name, badges],
    simulated && h("p.alert.mild", "This host, its VMs and their loads are simulated. Nothing on your machine is pinned."),
    summary(host, unpinned),
    warnings.map((warning) => h("p.alert.mild", warning)),
    nodes.map(([node, members]) => [nodes.length > 1 && h("h3", `NUMA node ${node}`), h("ul.cores", members.map(cell))]),
    unpinned.length > 0 && [
      h("h3", "Not pinned"),
      note("These may run on any of several pCPUs, so their load is in none of the bars above."),
      h("ul.cores", unpinned.map((vcpu) => h("li", pin(vcpu)))),
    ],
    dry_run && proposal(host));
}

/** No core is known to be idle while a vCPU may run anywhere. */
function summary({ vcpus, idle_cores, moves, dry_run, at }, unpinned) {
  const figures = [
    plural(vcpus.length, "vCPU"),
    !unpinned.length && plural(idle_cores, "idle core"),
    !dry_run && `${plural(moves, "move")} so far`,
  ];
  return note(`${figures.filter(Boolean).join(", ")}. Heard `, time(at), ".");
}

const proposal = ({ proposed }) => [
  h("h3", "Proposed pins"),
  note(proposed.length ? "A dry run changes nothing. These are the pins that it would make." : "It would change no pin."),
  proposed.length > 0 && table([
    ["vCPU", nameOf, "name"],
    ["Now", ({ was }) => (was == null ? "not pinned" : `pCPU ${was}`)],
    ["Proposed", ({ pcpu }) => `pCPU ${pcpu}`],
  ], proposed, nameOf),
];
