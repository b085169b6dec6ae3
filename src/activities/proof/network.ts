import { isLive } from '../../domain/drain/drain.ts';
import type { FileSet } from '../../domain/drivers/file-set.ts';
import { expected, isOutage, type BelayError } from '../../domain/errors.ts';
import type { Pod } from '../../domain/facts/cluster.ts';
import type { Baseline } from '../../domain/facts/host.ts';
import { addonProblem } from '../../domain/proof/addons.ts';
import {
  hasKind,
  lostProblem,
  missedOf,
  NETWORK_KINDS,
  peerProblem,
  type NetworkKind,
  type NetworkTarget,
} from '../../domain/proof/network.ts';
import type { Problem } from '../../domain/proof/problem.ts';
import type { Assignment, Proved } from '../../domain/visit/visit.ts';
import type { Attempt } from '../execution/attempt.ts';
import { isDown, likelyTargets, presentTargets, reachTwice, servingPeers } from './network-targets.ts';
import { withSingleProbePod } from './single-probe-pod.ts';

const MAX_PEERS_ASKED = 2;

interface PeerReach {
  peer: string;
  reached: NetworkTarget[];
}

/**
 * Checks which targets a probe pod on the node reaches. A miss fails the node if the baseline reached that target or,
 * if the baseline cannot tell, if a probe pod on another node reaches it. Any other miss is reported as untested.
 */
export class NetworkProof {
  /** Set by the last look that found no problem. */
  result: Pick<Proved, 'untested' | 'awaitsDns'> = {};
  private peerReach?: PeerReach;

  constructor(
    private readonly attempt: Attempt,
    private readonly assignment: Assignment,
    private readonly files: FileSet,
    private readonly baseline: Baseline,
  ) {}

  async look(containerId: string): Promise<Problem | undefined> {
    const { attempt, baseline } = this;
    const { node } = this.assignment;
    const { cluster } = attempt.drivers;
    const known = await presentTargets(cluster, baseline.network);
    const lacksSome = NETWORK_KINDS.some((kind) => !hasKind(known, kind));
    const targets = [
      ...known,
      ...(lacksSome ? missedOf(await likelyTargets(cluster, node.name), known) : []),
    ];
    const reached = await attempt.drivers.host(node).machine.reach(containerId, targets);

    const dnsPods = hasKind(reached, 'dns') ? [] : await cluster.pods.ofDns();
    const isDnsDown = isDown(dnsPods);
    const missed = missedOf(targets, reached).filter(({ kind }) => kind !== 'dns' || !isDnsDown);
    const lost = missed.find(({ kind }) => hasKind(known, kind));
    if (lost) return lostProblem(lost);

    const doubtful = missed.filter(
      ({ kind }) => baseline.isNetworkUnknown === true || hasKind(baseline.network, kind),
    );
    const againstPeer = doubtful.length > 0 ? await this.peerProblem(doubtful, targets) : undefined;
    if (againstPeer) return againstPeer;

    // A DNS outage elsewhere must not block a node's rollback or repair.
    const awaitsDns = isDnsDown && hasKind(known, 'dns') && this.files === 'target';
    const againstDns = awaitsDns ? await this.dnsProblem(dnsPods.filter(isLive)) : undefined;
    if (againstDns) return againstDns;

    const untested = await this.untestedGiven(reached);
    this.result = { ...(untested.length > 0 && { untested }), ...(awaitsDns && { awaitsDns }) };
    return undefined;
  }

  /** No problem if the drain left the DNS pods with no node to run on: only the uncordon can fix that. */
  private async dnsProblem(pods: Pod[]): Promise<Problem | undefined> {
    const { name } = this.assignment.node;
    const isUnscheduled = pods.length > 0 && pods.every(({ node }) => node === '');
    if (isUnscheduled && (await this.attempt.drivers.cluster.nodes.get(name)).unschedulable) return undefined;
    const problem = addonProblem('coredns', 'cluster DNS worked before, and has no ready pod now', pods);
    // If a DNS pod is on this node, drop the id so that the problem fails this node.
    return pods.some(({ node }) => node === name) ? { ...problem, id: undefined } : problem;
  }

  private async peerProblem(
    doubtful: NetworkTarget[],
    targets: NetworkTarget[],
  ): Promise<Problem | undefined> {
    this.peerReach ??= await this.askPeer(targets);
    const { peer = '', reached = [] } = this.peerReach ?? {};
    const target = reached.find(({ kind }) => hasKind(doubtful, kind));
    return target && peerProblem(peer, target);
  }

  private async askPeer(targets: NetworkTarget[]): Promise<PeerReach | undefined> {
    const { attempt } = this;
    const { node, spec } = this.assignment;
    const peers = (await servingPeers(attempt.drivers.cluster, node.name)).filter(({ os }) => os === 'linux');
    let failure: BelayError | undefined;
    for (const { name, address } of peers.slice(0, MAX_PEERS_ASKED)) {
      attempt.note(`checking what a probe pod on ${name} reaches`);
      const { machine } = attempt.drivers.host({ name, address });
      const reached = await withSingleProbePod(attempt, spec, { name, address }, (containerId) =>
        reachTwice(machine, containerId, targets),
      ).catch((error: unknown) => void (failure = expected(error)));
      // Time spent on another node does not count against this node's deadline.
      attempt.restartClock();
      if (reached) return { peer: name, reached };
    }
    // If the peers are full or refuse probe pods, the target stays untested. An unreachable peer is tried again, except
    // during this node's rollback or repair, when the other nodes may be broken too.
    if (isOutage(failure) && this.files === 'target') throw failure;
    return undefined;
  }

  private async untestedGiven(reached: NetworkTarget[]): Promise<NetworkKind[]> {
    const isAlone =
      !hasKind(reached, 'pod') && (await this.attempt.drivers.cluster.nodes.list()).length === 1;
    return NETWORK_KINDS.filter((kind) => !hasKind(reached, kind) && !(kind === 'pod' && isAlone));
  }
}

/** Proves DNS after the uncordon, if the node's drain kept DNS down during the proof. False if no probe pod ran. */
export async function proveDns(attempt: Attempt, { node, spec }: Assignment): Promise<boolean> {
  const { machine } = attempt.drivers.host(node);
  const isProved = await withSingleProbePod(attempt, spec, node, async (containerId) => {
    await attempt.until('blocked', async () => {
      if ((await machine.reach(containerId, [{ kind: 'dns' }])).length > 0) return undefined;
      const unready = (await attempt.drivers.cluster.pods.ofDns()).filter((pod) => isLive(pod) && !pod.ready);
      return addonProblem('coredns', lostProblem({ kind: 'dns' }).message, unready);
    });
    return true;
  });
  return isProved ?? false;
}
