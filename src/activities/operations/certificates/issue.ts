/** Drafts a machine's new certificates. Only requests and certificates pass through the Temporal worker. */
import {
  authoritiesOf,
  mayBeIssued,
  withinRoles,
  type HostPki,
  type Leaf,
} from '../../../domain/certificates/pki.ts';
import { signingSideOf, workFor, type RotationStage } from '../../../domain/certificates/rotation.ts';
import type { Draft, Pki } from '../../../domain/drivers/pki.ts';
import { BelayError } from '../../../domain/errors.ts';
import type { NodeRef } from '../../../domain/facts/cluster.ts';
import type { Drafted } from '../../../domain/operations/certificates/steps.ts';
import { requireStep } from '../../../domain/plan/node-plan.ts';
import type { NodeTask, UpgradeTask } from '../../../domain/visit/visit.ts';
import type { Attempt } from '../../execution/attempt.ts';
import { rotationOn } from './rotation.ts';

export function draftOf({ upgradeId, nodePlan }: NodeTask): Draft {
  const step = requireStep(nodePlan, 'issue-certificates');
  return { upgradeId, name: 'stage' in step ? step.stage : 'renewal' };
}

export async function issueCertificates(attempt: Attempt, task: NodeTask): Promise<Drafted> {
  const issuing = await Issuing.on(attempt, task);
  if (issuing.open.length > 0)
    throw new BelayError('blocked', 'the external CA has not answered every request', {
      seen: issuing.open,
      remedy: 'put each certificate beside its request, with .crt in place of .csr',
    });
  return { ...issuing.drafted, kubeconfigs: await issuing.kubeconfigsToProve() };
}

/** Says of each request that has no fit answer where it lies, and what is wrong. */
export async function findOpenRequests(
  attempt: Attempt,
  task: UpgradeTask,
  hosts: Pick<NodeTask, 'node' | 'nodePlan'>[],
): Promise<string[]> {
  const open: string[] = [];
  for (const host of hosts) {
    await attempt.drivers.host(host.node).workspace.claim(task.upgradeId);
    open.push(...(await Issuing.on(attempt, { ...task, ...host })).open);
    attempt.restartClock();
  }
  return open;
}

class Issuing {
  readonly drafted: Omit<Drafted, 'kubeconfigs'> = { leaves: {}, bundles: {} };
  readonly open: string[] = [];
  private readonly own: Pki;
  private readonly draft: Draft;

  private constructor(
    private readonly attempt: Attempt,
    private readonly task: NodeTask,
    private readonly seen: HostPki,
    private readonly signers: { node: NodeRef; pki: HostPki }[],
  ) {
    this.own = attempt.drivers.host(task.node).pki;
    this.draft = draftOf(task);
  }

  static async on(attempt: Attempt, task: NodeTask): Promise<Issuing> {
    const step = requireStep(task.nodePlan, 'issue-certificates');
    const read = (node: NodeRef): Promise<HostPki> => attempt.drivers.host(node).pki.read();
    const [seen, signers] = await Promise.all([
      read(task.node),
      Promise.all(step.signers.map(async (node) => ({ node, pki: await read(node) }))),
    ]);
    const roles = {
      controlPlane: task.nodePlan.role === 'control-plane',
      etcd: 'paths' in step && step.isEtcdHost,
    };
    const issuing = new Issuing(attempt, task, withinRoles(seen, roles), signers);
    await ('paths' in step ? issuing.renew(step.paths) : issuing.rotate(step));
    return issuing;
  }

  /** One that the API refuses already is no fault of the change. If it refuses all, they have expired. */
  async kubeconfigsToProve(): Promise<string[]> {
    const { kubeconfigs } = this.seen;
    if (this.task.nodePlan.operation === 'renewal-over-ssh') return kubeconfigs;
    const refused = await this.own.tryKubeconfigs(kubeconfigs);
    const working = kubeconfigs.filter((path) => !refused.some((each) => each.path === path));
    return working.length > 0 ? working : kubeconfigs;
  }

  private async renew(paths: string[]): Promise<void> {
    for (const path of paths) {
      const leaf = this.seen.leaves.find((each) => each.path === path);
      if (!leaf) throw new BelayError('blocked', `${path} no longer has a certificate`);
      await this.issue(leaf, leaf.issuer, leaf.chain);
    }
  }

  private async rotate(at: RotationStage): Promise<void> {
    const [keeper] = this.signers;
    const { rotation } = rotationOn(keeper?.node ?? this.task.node, keeper?.pki ?? this.seen);
    const { issuer, leaves, bundles } = workFor(at, rotation, this.seen);
    for (const { leaf, chain } of leaves) await this.issue(leaf, issuer.id, chain);
    for (const bundle of bundles) {
      await this.own.draftBundle(this.draft, bundle);
      this.drafted.bundles[bundle.path] = bundle.authorities.map(({ id }) => id);
    }
    if (!this.seen.hasControlPlane) return;
    const { caPath } = rotationOn(this.task.node, this.seen);
    await this.own.rotation.draftSigner(this.draft, caPath, {
      side: signingSideOf(at),
      isAlone: at.stage === 'drop',
    });
  }

  private async issue(leaf: Leaf, issuerId: string | undefined, chain: string): Promise<void> {
    const { attempt, own, draft, task, seen } = this;
    const authority = authoritiesOf(seen).find(({ id }) => id === issuerId);
    if (!authority || !mayBeIssued(leaf, seen, task.node.name))
      throw new BelayError(
        'blocked',
        `${leaf.path} has changed since the plan, and belay cannot issue it again`,
      );
    attempt.note(`issuing ${leaf.path}`);
    const request = await own.request(draft, leaf);
    const accept = async (certificate: string): Promise<void> => {
      this.drafted.leaves[leaf.path] = await own.draftLeaf(draft, leaf, { request, certificate, authority });
    };

    for (const { node, pki } of this.signers) {
      const signing = authoritiesOf(pki).find(({ id, hasKey }) => hasKey && id === issuerId);
      if (signing) return accept((await attempt.drivers.host(node).pki.sign(request, leaf, signing)) + chain);
    }
    const desk = this.signers[0]?.node ?? task.node;
    const name = [authority.subject.replace(/^CN=/, ''), task.node.name + leaf.path]
      .map(asFileName)
      .join('/');
    const { path, answer } = await attempt.drivers.host(desk).pki.askExternally(request, name);
    if (answer === undefined) return void this.open.push(`${desk.name}:${path}`);
    await accept(answer).catch((error: unknown) => {
      if (!(error instanceof BelayError) || error.details.id !== 'certificate-unfit') throw error;
      this.open.push(`${desk.name}:${path}: ${error.message}`);
    });
  }
}

function asFileName(text: string): string {
  return text.replace(/\W+/g, '-');
}
