// Brings a trial's faults about, and heals them as an operator would.
import type { ChildProcess } from 'node:child_process';
import { BelayError } from '../../src/domain/errors.ts';
import type { Machine } from '../../src/simulator/machine.ts';
import type { Site } from '../../src/simulator/site.ts';
import type { Arena } from './arena.ts';
import type { Checkers } from './checkers.ts';
import type { InjectedFault } from './faults.ts';
import type { Question } from './wire.ts';
import type { Workload } from './workload.ts';

/** Past the heartbeat's timeout, with time for the other worker to get ahead. */
const FREEZE_MS = 14_000;

/** The parts of a trial that faults act on. */
interface Target {
  id: string;
  site: Site;
  arena: Arena;
  checkers: Checkers;
  workload: Workload;
  note(line: string): void;
  start(workflowId: string): Promise<unknown>;
  command(verb: string, payload?: unknown): Promise<unknown>;
}

export class FaultInjector {
  /** The kinds that came to pass. A fault that is due after the upgrade's end does not. */
  readonly struck: string[] = [];
  frozenUntilMs = 0;

  private readonly cures = new Set<() => void>();
  private readonly failingRollbacks = new Set<string>();

  constructor(private readonly trial: Target) {}

  /** It may return what spoils the call's answer, once the call has taken effect. */
  strike(
    { kind, node, ms }: InjectedFault,
    question: Question,
    worker: ChildProcess,
  ): (() => void) | undefined {
    const { trial } = this;
    const { site, arena, checkers } = trial;
    const machine = site.machine(node ?? question.node ?? question.asker.workflowId.split('/')[2] ?? 'w1');
    const { name } = machine;
    trial.note(`MISHAP ${kind} (${name}, ${ms} ms) at ${question.method}`);
    this.struck.push(kind);
    const throwing = (error: Error) => () => {
      throw error;
    };

    switch (kind) {
      case 'worker killed':
        return () => arena.killWorker(worker);
      case 'worker frozen':
        this.frozenUntilMs = Date.now() + FREEZE_MS + ms;
        return () => arena.freezeWorker(worker, FREEZE_MS + ms);
      case 'server killed':
        return void arena.killServer();
      case 'answer lost':
      case 'API error':
        // An activity's own beginning and end are no calls to a driver.
        if (!question.method.includes('.')) return undefined;
        return throwing(new BelayError(kind === 'API error' ? 'denied' : 'unreachable', kind));
      case 'result lost':
        return throwing(new Error('an error that nobody expects'));
      case 'member fails':
        return void this.failMemberBeside(machine, ms);
      case 'listing fails':
        return void (machine.failingListings = 2);
      case 'replica fails':
        return void trial.workload.loseReplica(name, ms);
      case 'link cut':
        return void (machine.unreachableUntilMs = Math.max(machine.unreachableUntilMs, Date.now() + ms));
      case 'API down':
        return void (site.apiDownUntilMs = Date.now() + ms);
      case 'node hangs':
        for (const step of ['kubeadm', 'stop-kubelet', 'start-kubelet', 'snapshot'])
          machine.heldSteps.add(step);
        return void this.forAWhile(ms, () => machine.heldSteps.clear());
      case 'node dies':
      case 'node reboots':
        return void this.takeDown(machine, kind === 'node dies' ? 3 * ms : Math.min(ms, 1000));
      case 'bad kubelet and rollback':
        this.failingRollbacks.add(name);
        return void machine.plant('kubelet-unhealthy');
      case 'bad kubelet':
        return void machine.plant('kubelet-unhealthy');
      case 'kubeadm fails':
        return void machine.plant('kubeadm-fails');
      case 'drain held':
        return void machine.plant('drain-blocked');
      case 'rival starts':
        return void (site.lease && trial.start(`${trial.id}-rival`));
      case 'rollback all':
        return void trial.command('rollback', { all: true });
      case 'set':
        checkers.maxUnavailable = Math.max(checkers.maxUnavailable, 2);
        return void trial.command('set', { maxUnavailable: ms > 1000 ? 1 : 2 });
      default:
        return void trial.command(kind, name);
    }
  }

  afterCall({ method, node, inputs: [, files] }: Question) {
    if (method !== 'host.kubelet.start' || files !== 'snapshot') return;
    const { kubelet } = this.trial.site.machine(node);
    if (kubelet?.healthy && this.failingRollbacks.delete(node)) kubelet.healthy = false;
  }

  healAll() {
    for (const cure of this.cures) cure();
    this.trial.workload.schedule(Infinity);
    this.failingRollbacks.clear();
    for (const machine of this.trial.site.machines.values()) machine.faults.clear();
  }

  private failMemberBeside(visited: Machine, ms: number) {
    const member = [...this.trial.site.machines.values()].findLast(
      (other) => other.role === 'control-plane' && other !== visited && other.etcdRuns,
    );
    if (!member) return;
    member.etcdRuns = false;
    this.forAWhile(ms, () => (member.etcdRuns = true));
  }

  /** It comes back on the kubelet that is on its disk. */
  private takeDown(machine: Machine, ms: number) {
    this.trial.checkers.takenDown.add(machine.name);
    const healthy = machine.kubelet?.healthy ?? true;
    Object.assign(machine, { kubelet: undefined, etcdRuns: false, unreachableUntilMs: Infinity });
    this.forAWhile(ms, () => {
      Object.assign(machine, { etcdRuns: true, unreachableUntilMs: 0 });
      if (!machine.kubelet) machine.startKubelet(machine.installedKubelet, healthy);
    });
  }

  private forAWhile(ms: number, undo: () => unknown) {
    const cure = () => void (this.cures.delete(cure) && undo());
    this.cures.add(cure);
    setTimeout(cure, ms).unref();
  }
}
