import { patched } from '@temporalio/workflow';
import type { Failure, Outcome } from '../../domain/visit/visit.ts';
import type { NodeVisit } from '../visit/node-visit.ts';

/** A member of etcd that systemd or Docker runs. Its host is not drained, and need not be a Node. */
export async function upgradeMember(host: NodeVisit): Promise<Outcome> {
  await host.stage();
  await acquireSlot(host);
  if (host.profile.snapshotsEtcd) {
    await host.snapshotEtcd();
    await acquireSlot(host);
  }
  await restartOn(host, 'target');
  return { result: 'upgraded' };
}

export async function recoverMember(host: NodeVisit, failure: Failure): Promise<Outcome> {
  if (host.exposure === 'none') return { result: 'failed', failure, left: 'serving' };
  const isAsItWas = failure.kind === 'blocked' && !host.isChanged && patched('prove-unswapped-member');
  if (failure.kind !== 'node-failed' && !isAsItWas) return { result: 'failed', failure, left: 'unproved' };
  try {
    if (isAsItWas) {
      await proveOn(host, 'snapshot');
      return { result: 'failed', failure, left: 'serving' };
    }
    const etcd = await restartOn(host, 'snapshot');
    return { result: 'rolled-back', kubeletVersion: host.profile.kubeletFrom, etcd, failure };
  } catch (error) {
    return { result: 'failed', failure, left: 'unproved', recoveryFailure: host.failureFrom(error) };
  }
}

async function acquireSlot(host: NodeVisit): Promise<void> {
  await host.control.unless(['hold', 'abort'], () =>
    host.begin('gate', 'See that every member is healthy').passEtcdGate(host.assignment),
  );
}

/** Returns the version that was proved. */
async function restartOn(host: NodeVisit, files: 'target' | 'snapshot'): Promise<string> {
  host.exposure = 'restarted';
  await host.begin('etcd', `Restart etcd on the ${files} files`).swapEtcd(host.assignment, files);
  host.noteChange();
  return proveOn(host, files);
}

function proveOn(host: NodeVisit, files: 'target' | 'snapshot'): Promise<string> {
  return host.begin('prove', 'Prove the member', 'etcd').proveMember(host.assignment, files);
}
