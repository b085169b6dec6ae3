import type { Pod } from '../facts/cluster.ts';
import { finderOf } from '../facts/label-index.ts';
import type { Webhook } from '../facts/preflight-queries.ts';
import { selects } from '../facts/selectors.ts';
import type { Finding } from '../findings/finding.ts';
import type { FindingId } from '../findings/index.ts';

export function checkWebhooks(
  webhooks: Webhook[],
  all: Pod[],
  leaving: Set<Pod>,
  stranded: Set<Pod>,
): Finding[] {
  const findServing = finderOf(all.filter(({ ready, terminating }) => ready && !terminating));

  return webhooks.flatMap(
    ({ name, object, namespace, backends, guards, unavoidable, admitsOwnPods }): Finding[] => {
      const pods = findServing(namespace, backends && { matchLabels: backends });
      const [first] = pods;
      const about = (id: FindingId, blocks: boolean, words: string, remedy: string): Finding => ({
        id,
        severity: blocks ? 'blocker' : 'warning',
        node: first?.node,
        subject: name,
        message: `the webhook ${name}, which fails closed on ${guards.join(', ')}, ${words}`,
        remedy: `${remedy}, or set its failurePolicy to Ignore until belay has finished: kubectl edit ${object}`,
      });
      if (!first) return [about('webhook-down', unavoidable.length > 0, 'has no ready pod', 'bring it back')];
      if (pods.some((pod) => pod.node !== first.node || !leaving.has(pod))) return [];

      // Deadlock: the webhook would have to admit its own replacement pod, or the uncordon which that pod needs.
      const isDeadlock =
        selects(admitsOwnPods, first.labels) || (unavoidable.length > 0 && stranded.has(first));
      const words = `is served only from this node${isDeadlock ? ', and could not restart after the drain' : ''}`;
      return [about('webhook-on-one-node', isDeadlock, words, 'run a replica on another node')];
    },
  );
}
