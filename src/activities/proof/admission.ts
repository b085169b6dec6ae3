import type { Cluster } from '../../domain/drivers/cluster.ts';
import { probePodClassesFor, type QosClass } from '../../domain/facts/cluster.ts';
import type { RuntimeName } from '../../domain/runtime/runtime.ts';

/** Dry-runs each of a node's probe pods. Throws if one is refused. Returns the QoS classes that no pod would get. */
export async function admitProbePods(
  { probePods }: Cluster,
  node: string,
  runtime: RuntimeName,
  image: string,
): Promise<QosClass[]> {
  const classes = probePodClassesFor(runtime);
  const given = await Promise.all(
    classes.map(async (qosClass) => (await probePods.admit({ node, qosClass, image })) ?? qosClass),
  );
  return classes.filter((qosClass) => !given.includes(qosClass));
}
