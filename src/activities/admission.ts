import { canaryClassesFor, type QosClass } from '../domain/cluster.ts';
import type { RuntimeName } from '../domain/runtime.ts';
import type { Cluster } from '../domain/drivers/cluster.ts';

/** A dry run of each of a node's canaries. Throws if one is refused, and returns the classes that none is given. */
export async function admitCanaries(
  { canaries }: Cluster,
  node: string,
  runtime: RuntimeName,
  image: string,
): Promise<QosClass[]> {
  const classes = canaryClassesFor(runtime);
  const given = await Promise.all(
    classes.map(async (qosClass) => (await canaries.admit({ node, qosClass, image })) ?? qosClass),
  );
  return classes.filter((qosClass) => !given.includes(qosClass));
}
