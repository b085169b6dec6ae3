import { BelayError } from '../../domain/errors.ts';
import { OPERATIONS } from '../../domain/operations/index.ts';
import type { OperatorCommandFlags } from '../flags.ts';
import { runOperatorCommand } from '../upgrades/send-command.ts';
import type { UpgradeView } from '../upgrades/view.ts';

export function run(
  node: string | undefined,
  id: string | undefined,
  flags: OperatorCommandFlags & { all?: boolean; controlPlane?: boolean },
): Promise<number> {
  if ((flags.all ?? flags.controlPlane) ? id !== undefined : node === undefined) {
    const remedy =
      'Run belay rollback NODE [ID], belay rollback --all [ID], or belay rollback --control-plane [ID].';
    throw new BelayError('bad-input', 'rollback takes either a node or --all or --control-plane', { remedy });
  }
  if (flags.controlPlane) {
    const consequence =
      'The old control plane will be put back and proved, one node at a time, with every write kept. The upgrade then halts for your decision.';
    return runOperatorCommand({ verb: 'rollback', controlPlane: true }, node, flags, () => consequence);
  }
  if (flags.all || node === undefined) {
    const consequence = ({ header: { purpose } }: UpgradeView): string =>
      `Every ${OPERATIONS[purpose].done} worker will be drained, rolled back and proved. The ${purpose} then halts for your decision.`;
    return runOperatorCommand({ verb: 'rollback', all: true }, node, flags, consequence);
  }
  return runOperatorCommand({ verb: 'rollback', node }, id, flags, ({ header: { purpose }, status }) => {
    const role = status.nodes.find(({ name }) => name === node)?.role;
    const old = purpose === 'migration' ? 'cgroup v1' : 'its old kubelet and runtime';
    return [
      `${node} will be drained, put back on ${old}, and proved.`,
      ...(role === 'control-plane' ? ['Its control plane and etcd stay as they are.'] : []),
      `The ${purpose} then halts for your decision.`,
    ].join(' ');
  });
}
