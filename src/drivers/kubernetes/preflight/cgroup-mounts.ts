import { posix } from 'node:path';
import type { V1Pod } from '@kubernetes/client-node';

export function cgroupMountsOf({ spec }: V1Pod): string[] | undefined {
  const paths = (spec?.volumes ?? [])
    .flatMap(({ hostPath }) => (hostPath ? posix.resolve('/', hostPath.path) : []))
    .filter((path) => `${path}/`.startsWith('/sys/fs/cgroup/'));
  return paths.length > 0 ? paths : undefined;
}
