// The promises, judged by what is true of the simulated cluster. This uses none of belay's own rules.
import type { Swap } from '../../src/domain/drivers/host.ts';
import type { Site } from '../../src/simulator/site.ts';
import type { Story } from './faults.ts';
import type { Question } from './wire.ts';
import type { Workload } from './workload.ts';

export type Promised =
  | 'an end'
  | 'proof'
  | 'put back or cordoned'
  | 'no spreading'
  | 'max-unavailable'
  | 'quorum'
  | 'disruption budget'
  | 'kubelet runs'
  | 'drain first'
  | 'skew'
  | 'trust'
  | 'one change at a time'
  | 'one upgrade at a time'
  | 'clean end';

export class Broken extends Error {
  constructor(
    readonly promise: Promised,
    how: string,
  ) {
    super(`${promise}: ${how}`);
  }
}

const RESTARTS = [
  'stop-kubelet',
  'swap-runtime',
  'start-kubelet',
  'reboot',
  'install-updates',
  'run-command',
  'set-cgroups',
];

/** What was true just before a call. */
export interface Before {
  /** The nodes that bore belay's cordon. */
  wereOut: string[];
  /** The workload's ready pods, by uid. */
  wereReady: string[];
}

export class Checkers {
  /** The most that has been allowed at any time. */
  maxUnavailable: number;
  operation?: Story['operation'];
  /** While set, the upgrade has been seen halted, and nobody has told it anything since. */
  isHalted = false;
  /** Those that chaos has ever taken down, of which belay may rightly have evicted nothing. */
  readonly takenDown = new Set<string>();
  /** Whether a step that disrupts a member's host began while the quorum could not spare it. */
  wasQuorumAtStake = false;

  /** Those of which a failure has said that their kubelet may be stopped, until it runs. The simulator has no guard. */
  private readonly saidStopped = new Set<string>();
  private readonly outcomesRead = new Set<string>();
  /** Nodes that belay has changed, and on which no probe pod has run and gone since. */
  private readonly unproved = new Set<string>();
  /** By node, the nodes that were down when its visit last listed them. It cannot know of one that fell since. */
  private readonly knownDown = new Map<string, string[]>();
  /** By a visit's workflow, its job that was running when it last asked. */
  private readonly running = new Map<string, { round: number; step: string }>();
  /** By activity, the members that were down when it began or last asked etcd. It cannot know of one that fell since. */
  private readonly knownSilent = new Map<string, string[]>();

  constructor(
    private readonly site: Site,
    private readonly workload: Workload,
    private readonly target: string,
  ) {}

  atBegin({ asker }: Question) {
    this.noteSilent(asker);
    const disrupts =
      /^(runKubeadm|stopKubelet|swapRuntime|startKubelet|installUpdates|runCommand|reboot)$/.test(
        asker.activityType,
      );
    if (disrupts && this.wouldCostQuorum(asker.workflowId.split('/')[2], asker)) this.wasQuorumAtStake = true;
  }

  beforeCall(): Before {
    const wereOut = this.machines.filter(({ mark }) => mark).map(({ name }) => name);
    return { wereOut, wereReady: this.workload.ready.map(({ uid }) => uid) };
  }

  /** `changes` are what the call did, such as `w1 cordon`. */
  afterCall(question: Question, result: unknown, changes: string[], { wereOut, wereReady }: Before) {
    const { asker, method, inputs } = question;
    const [upgradeId, , visited] = asker.workflowId.split('/');
    if (method === 'cluster.nodes.list' && visited && result)
      this.knownDown.set(
        visited,
        this.machines.filter(({ works }) => !works).map(({ name }) => name),
      );
    if (method === 'cluster.probePods.stop' && this.site.machine(inputs[0].node).works)
      this.unproved.delete(inputs[0].node);
    if (method === 'host.etcd.members') this.noteSilent(asker);

    for (const change of changes) {
      const [name, what] = change.split(' ');
      if (this.site.lease?.upgradeId !== upgradeId)
        throw new Broken('one upgrade at a time', `${change} by ${upgradeId}, which does not hold the Lease`);
      if (this.isHalted) throw new Broken('no spreading', `${change} while the upgrade is halted`);
      if (what === 'cordon' && !wereOut.includes(name)) this.onCordon(name, wereOut);
      if (what === 'uncordon') this.onUncordon(name);
      if (RESTARTS.includes(what)) this.onRestart(name, change);
      if (['kubeadm', 'revive-kubelet', 'install-certificates'].includes(what)) this.unproved.add(name);
      if (this.disrupts(name, what, inputs) && this.wouldCostQuorum(name, asker))
        throw new Broken('quorum', `${change} while another member of etcd was down`);
    }
    this.trackJobs(question, result, changes);
    this.checkSkew();
    const lockedOut = this.machines.find((machine) => !this.site.accepts(machine));
    if (lockedOut) throw new Broken('trust', `${lockedOut.name} and an API server refuse each other`);
    for (const { name, kubelet } of this.machines) if (kubelet) this.saidStopped.delete(name);
    this.checkBudget(method, wereReady);
  }

  /** A visit in flight still has the outcome of the one before it, which counts once. */
  noteOutcome(name: string, { outcome, inFlight }) {
    const key = `${name} ${JSON.stringify(outcome)}`;
    const saysSo = outcome?.failure?.seen?.some((line) =>
      line.startsWith('its kubelet may still be stopped'),
    );
    if (saysSo && !(inFlight && this.outcomesRead.has(key))) this.saidStopped.add(name);
    this.outcomesRead.add(key);
  }

  atHalt() {
    const exposed = this.machines.find(
      ({ kubelet, unschedulable, name }) => this.unproved.has(name) && !kubelet?.healthy && !unschedulable,
    );
    if (exposed && !this.takenDown.has(exposed.name))
      throw new Broken('put back or cordoned', `${exposed.name} is broken, and in service`);
    const isExcused = (name: string) => this.takenDown.has(name) || this.saidStopped.has(name);
    const stopped = this.machines.find(({ kubelet, name }) => !kubelet && !isExcused(name));
    if (stopped) throw new Broken('kubelet runs', `that of ${stopped.name} is stopped at a halt`);
  }

  /** What belay could not remove, it has to name. */
  atEnd({ state, remains }: { state: string; remains: string[] }) {
    const isNamed = (words: string) => remains.some((each) => each.includes(words));
    const fail = (how: string) => {
      throw new Broken('clean end', `it ended as ${state}, and ${how}`);
    };
    if (this.site.lease && !isNamed('the Lease')) fail('its Lease is still there');
    for (const { name, mark, isAvoided, owner, installedKubelet, controlPlaneVersion = this.target } of this
      .machines) {
      if ((mark && !isNamed(`cordon of ${name}`)) || isAvoided)
        if (!isNamed('any marks')) fail(`${name} is still marked`);
      if (owner && !isNamed(`files on ${name}`)) fail(`its files are still on ${name}`);
      const isUpgraded = installedKubelet === this.target && controlPlaneVersion === this.target && !mark;
      if (state === 'done' && (!isUpgraded || !this.isMaintained(name) || this.unproved.has(name)))
        fail(`${name} is not upgraded, proved and in service`);
    }
  }

  private isMaintained(name: string) {
    const { updates, rebootReasons, role, certificates, cgroups } = this.site.machine(name);
    const has = (change: string) => this.site.changes.includes(`${name} ${change}`);
    const authorities = [...certificates.trusts, ...certificates.leaves.map(({ issuer }) => issuer)];
    return (
      {
        patch: updates.length + rebootReasons.length === 0,
        reboot: has('reboot'),
        run: has('run-command'),
        renew: role === 'worker' || has('install-certificates'),
        'rotate-ca': !authorities.includes('ca'),
        'cgroup-v2': cgroups.running === 2 && cgroups.next === 2,
      }[this.operation] ?? true
    );
  }

  private get machines() {
    return [...this.site.machines.values()];
  }

  private onCordon(name: string, wereOut: string[]) {
    const machine = this.site.machine(name);
    const down = this.knownDown.get(name) ?? [];
    if (!machine.works || down.includes(name)) return;
    const out = new Set([...wereOut, ...down.filter((other) => !this.site.machine(other).works)]);
    if (out.size >= this.maxUnavailable)
      throw new Broken(
        'max-unavailable',
        `${name} was cordoned with ${[...out]} out, and ${this.maxUnavailable} allowed`,
      );
    if (machine.role === 'control-plane' && [...out].some((other) => other.startsWith('cp')))
      throw new Broken('max-unavailable', `${name} was cordoned with another of the control plane out`);
  }

  private onUncordon(name: string) {
    if (this.unproved.has(name))
      throw new Broken('proof', `no probe pod has run on ${name} since its last change`);
    if (this.site.machine(name).kubelet?.healthy === false)
      throw new Broken('proof', `${name} was returned to service with a sick kubelet`);
  }

  private onRestart(name: string, change: string) {
    const { unschedulable, role } = this.site.machine(name);
    this.unproved.add(name);
    // A control plane goes back without a cordon while there is no API to make one.
    if (role === 'worker' && !unschedulable) throw new Broken('drain first', `${change} with no cordon`);
    const hasPods = this.site.podsOn(name).some(({ controller }) => controller?.kind === 'ReplicaSet');
    if (hasPods && !this.takenDown.has(name)) throw new Broken('drain first', `${change} under its pods`);
  }

  private get members() {
    return this.machines.filter(({ role }) => role === 'control-plane');
  }

  private noteSilent({ workflowId, activityId }: Question['asker']) {
    const silent = this.members.filter(({ etcdRuns }) => !etcdRuns).map(({ name }) => name);
    this.knownSilent.set(`${workflowId} ${activityId}`, silent);
  }

  /** Stopping a kubelet that does not work, starting the one that is installed, or undoing no swap takes nothing away. */
  private disrupts(name: string, what: string, [, files]: unknown[]) {
    if (what === 'stop-kubelet') return this.site.machine(name).kubelet?.healthy === true;
    if (what === 'start-kubelet') return files !== 'current';
    if (what === 'swap-runtime' && (files as Swap).files === 'snapshot')
      return this.site.machine(name).swappedBy.size > 0;
    return ['kubeadm', 'swap-runtime', 'reboot', 'install-updates', 'run-command'].includes(what);
  }

  /** Whether a quorum hangs on this host's member, because another is down. */
  private wouldCostQuorum(name: string, { workflowId, activityId }: Question['asker']) {
    const known = this.knownSilent.get(`${workflowId} ${activityId}`) ?? [];
    const { members } = this;
    const up = members.filter((member) => member.etcdRuns || !known.includes(member.name));
    const ownVotes =
      members.some((member) => member.name === name && member.etcdRuns) && !known.includes(name);
    return ownVotes && up.length < members.length && up.length === Math.floor(members.length / 2) + 1;
  }

  /** A restart under a node's pods breaks `drain first`, so this judges the pods that belay removes. */
  private checkBudget(method: string, wereReady: string[]) {
    const left = this.site.podsOf('web').filter(({ uid }) => wereReady.includes(uid)).length;
    if (left < wereReady.length && left < this.workload.leastReady)
      throw new Broken(
        'disruption budget',
        `${method} left ${left} ready, of ${this.workload.leastReady} needed`,
      );
  }

  private trackJobs({ asker: { workflowId }, node, inputs: [job] }: Question, result, changes: string[]) {
    if (!job?.step || !result?.state) return;
    const earlier = this.running.get(workflowId);
    const isSame = earlier?.round === job.round && earlier?.step === job.step;
    // A job that waits for the node's lock lets the one before it end unasked.
    if (changes.length > 0 && earlier && !isSame && !this.site.machine(node).job(earlier)?.ended)
      throw new Broken('one change at a time', `${changes} began while ${earlier.round}-${earlier.step} ran`);
    const hasBegun = this.site.machine(node).job(job) !== undefined;
    if (result.state === 'running' && hasBegun) this.running.set(workflowId, job);
    else if (isSame) this.running.delete(workflowId);
  }

  private checkSkew() {
    const behind = this.machines.find(
      ({ controlPlaneVersion = this.target }) => controlPlaneVersion !== this.target,
    );
    const ahead = this.machines.find(
      ({ role, kubelet }) => role === 'worker' && kubelet?.version === this.target,
    );
    if (behind && ahead) throw new Broken('skew', `${ahead.name} is ahead of ${behind.name}`);
  }
}
