/** Stages the upgrade in a scratch folder on one node of each kind, and has the new programs read every node's settings. */
import pLimit from 'p-limit';
import { downloadsFor, kubernetesDownload, type Piece } from '../../domain/artifacts/downloads.ts';
import { isCramped } from '../../domain/checks/disks.ts';
import { plannedNodesOf } from '../../domain/checks/planned-node.ts';
import { addonUpgradeOf } from '../../domain/drivers/addon-upgrade.ts';
import type { Host } from '../../domain/drivers/host.ts';
import type { Drivers } from '../../domain/drivers/index.ts';
import { BelayError } from '../../domain/errors.ts';
import { clusterConfigurationOf, type ClusterState } from '../../domain/facts/cluster-state.ts';
import type { Rejection, Trial } from '../../domain/facts/host-conditions.ts';
import type { Rehearsal } from '../../domain/facts/rehearsal.ts';
import { groupedBy } from '../../domain/group-by.ts';
import { movesKubernetes, plannedRuntimeOf, runsKubeadm, stepOf } from '../../domain/plan/node-plan.ts';
import type { Plan } from '../../domain/plan/plan.ts';
import {
  canRehearse,
  rehearsalGroupsOf,
  trialsOf,
  variantsOf,
  type RehearsalGroup,
} from '../../domain/plan/rehearsal.ts';
import { settleAll } from '../execution/settle-all.ts';
import { placeAll, runsOn } from '../visit/staged-files.ts';
import { checking, NodeRun } from './node-run.ts';

const MAX_KINDS = 20;
const KINDS_AT_ONCE = 5;
const MAX_TRIALS_A_KIND = 200;
/** Each gets the new programs sent to it. */
const MAX_VARIANTS_A_KIND = 6;
const TRIALS_AT_ONCE = 4;
const AT_ITS_VISIT = "none needed: each node's kubelet is tried again before its turn";

const RUNTIME_PIECES: Piece[] = ['release', 'runc', 'crun'];

const NO_ROOM = new BelayError('undecided', 'no node has enough free disk space for the rehearsal', {
  remedy: 'free some disk space, and plan again',
});

export async function rehearse(drivers: Drivers, state: ClusterState, plan: Plan): Promise<Rehearsal> {
  const rehearsal: Required<Rehearsal> = {
    verdicts: new Map(),
    failures: [],
    unpullable: [],
    etcdImages: new Map(),
    addonConflicts: [],
    starts: [],
    refusals: [],
  };
  const groups = rehearsalGroupsOf(plannedNodesOf(state, plan).filter(([, planned]) => canRehearse(planned)));
  // A node rehearses its hops one after another, since it has room for only one scratch folder.
  const byNode = groupedBy(groups, ([[{ name }]]) => name);
  await pLimit(KINDS_AT_ONCE).map([...byNode.values()], async (own) => {
    for (const group of own) {
      const run = new Run(drivers, state, group, rehearsal);
      await run.checking('what the new version rejects', async () => {
        if (groups.indexOf(group) >= MAX_KINDS)
          throw tooMany(`${MAX_KINDS} kinds of node, counted once for each hop`);
        if (isCramped(group[0][1])) throw NO_ROOM;
        await drivers.host(group[0][0]).preflight.inScratch((host) => run.on(host));
      });
    }
  });
  return rehearsal;
}

function tooMany(limit: string): BelayError {
  return new BelayError('undecided', `a plan tries at most ${limit}`, { remedy: AT_ITS_VISIT });
}

class Run {
  private readonly placed = new Map<string, Promise<void>>();

  constructor(
    private readonly drivers: Drivers,
    private readonly state: ClusterState,
    private readonly group: RehearsalGroup,
    private readonly rehearsal: Required<Rehearsal>,
  ) {}

  /** Waits for all trials before it returns, because the scratch folder is removed next. */
  async on(host: Host): Promise<void> {
    await Promise.all([this.tryKubernetes(host), this.tryRuntime(host)]);
  }

  checking(what: string, work: () => Promise<void>, isVerdict = false): Promise<boolean> {
    return checking(this.rehearsal, { node: this.group[0][0].name, what, isVerdict }, work);
  }

  private async tryRuntime(host: Host): Promise<void> {
    const [[node, { nodePlan, spec }]] = this.group;
    const runtime = plannedRuntimeOf(nodePlan);
    if (!runtime) {
      const image = node.host?.setup.onDisk?.sandboxImage;
      if (image) await this.checking('whether it has its sandbox image', () => this.tryImage(node, image));
      return;
    }
    const stage = async (): Promise<void> => {
      const downloads = downloadsFor(nodePlan, spec).filter(([piece]) => RUNTIME_PIECES.includes(piece));
      await placeAll(this.drivers.artifacts, host, downloads, spec);
      await this.tryImage(node, await host.runtime.prepare('rehearsal', runtime));
    };
    await this.checking(`staging ${runtime.name} ${runtime.to}`, stage, true);
  }

  private async tryKubernetes(host: Host): Promise<void> {
    const { drivers, state, rehearsal } = this;
    const [[, planned]] = this.group;
    const first = new NodeRun(drivers, state, planned, rehearsal);
    if (!(await first.stage(host))) return;
    const settings = this.trySettings(host);
    const variants = variantsOf(this.group).slice(0, MAX_VARIANTS_A_KIND);
    await settleAll([
      settings,
      this.checking('whether its images can be pulled', () => this.tryImages(host)),
      this.checking("the site's edits to the addons", () => this.tryAddons(host)),
      ...variants.map(([node, own]) =>
        own === planned
          ? first.tryOwnFiles(host, settings)
          : new NodeRun(drivers, state, own, rehearsal).inOwnScratch(drivers.host(node), settings),
      ),
    ]);
  }

  private get version(): string {
    return this.group[0][1].nodePlan.kubeletTo;
  }

  private async trySettings(host: Host): Promise<void> {
    const wanted = this.group.flatMap(([{ name }, planned]) =>
      trialsOf(planned).map((trial) => ({ name, trial })),
    );
    const distinct = [...groupedBy(wanted, ({ trial }) => JSON.stringify(trial)).values()];
    await pLimit(TRIALS_AT_ONCE).map(distinct.slice(0, MAX_TRIALS_A_KIND + 1), (alike, index) => {
      const [{ trial }] = alike;
      const note = (rejections: Rejection[]): void => {
        const { verdicts } = this.rehearsal;
        for (const { name } of alike)
          verdicts.set(name, [...(verdicts.get(name) ?? []), { trial, rejections, version: this.version }]);
      };
      return this.checking(`what the new ${trial.program} rejects`, async () => {
        if (index === MAX_TRIALS_A_KIND) throw tooMany(`${MAX_TRIALS_A_KIND} different settings`);
        await this.ask(host, trial, note);
      });
    });
  }

  private async ask(host: Host, trial: Trial, note: (rejections: Rejection[]) => void): Promise<void> {
    const [[, { nodePlan, spec }]] = this.group;
    const { program, flags } = trial;
    // A worker node rehearses for the control plane only when no control-plane node has disk space.
    if (program !== 'kubelet' && nodePlan.role === 'worker') throw NO_ROOM;
    if (program !== 'kubelet' && program !== 'kubeadm') {
      const download = kubernetesDownload(program, nodePlan.kubeletTo, nodePlan.arch);
      const placing =
        this.placed.get(program) ?? placeAll(this.drivers.artifacts, host, [[program, download]], spec);
      this.placed.set(program, placing);
      try {
        await placing;
      } catch (error) {
        // Mirrors rarely have the control plane's binaries. Try their feature gates on the kubelet, which shares them.
        const gates = flags.filter(({ name }) => name === 'feature-gates');
        const config = { apiVersion: 'kubelet.config.k8s.io/v1beta1', kind: 'KubeletConfiguration' };
        if (gates.length > 0)
          note(await host.preflight.tryOut({ program: 'kubelet', flags: gates, config }, 'target'));
        throw error;
      }
    }
    note(await host.preflight.tryOut(trial, movesKubernetes(nodePlan) ? 'target' : 'current'));
  }

  private async tryAddons(host: Host): Promise<void> {
    const [[{ name: node }, { nodePlan, spec }]] = this.group;
    const cluster = clusterConfigurationOf(this.state);
    if (!stepOf(nodePlan, 'kubeadm')?.keepsAddons || !cluster) return;
    const patches = spec.kubeadm.patches ?? nodePlan.patches;
    const upgrade = addonUpgradeOf(node, nodePlan, cluster, {
      patches,
      scope: { ...this.state.kubeadm?.addons },
    });
    this.rehearsal.addonConflicts.push(...(await host.controlPlane.addonConflicts(upgrade)));
  }

  private async tryImages(host: Host): Promise<void> {
    const [[, { nodePlan }]] = this.group;
    const { kubeadm: settings } = this.state;
    if (!runsKubeadm(nodePlan) || !settings) return;
    const images = await host.staging.images(settings, nodePlan.kubeletTo);
    const etcd = images.find(({ component }) => component === 'etcd');
    if (etcd) this.rehearsal.etcdImages.set(this.version, etcd.image);
    const roomy = this.group.filter(([, planned]) => !isCramped(planned));
    const byRole = groupedBy(roomy, ([{ role }]) => role);
    const pulls = [...byRole.values()].flatMap(([[node, planned]]) =>
      images
        .filter(({ component }) => runsOn(planned.nodePlan, component, settings))
        .map(({ image }) => this.tryImage(node, image)),
    );
    await settleAll(pulls);
    if (this.group.some(([{ role }]) => !byRole.has(role))) throw NO_ROOM;
  }

  private async tryImage(node: RehearsalGroup[0][0], image: string): Promise<void> {
    // Skip a node whose runtime is down: another finding reports that.
    if (node.host?.runtime.version === undefined) return;
    const said = await this.drivers.host(node).preflight.pullProblem(image);
    const { unpullable } = this.rehearsal;
    if (said !== undefined && !unpullable.some((each) => each.node === node.name && each.image === image))
      unpullable.push({ node: node.name, image, said, version: this.version });
  }
}
