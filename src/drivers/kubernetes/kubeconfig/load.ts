/**
 * Reads kubeconfigs by kubectl's rules. client-node's loader cannot do it:
 *
 * - It drops `tokenFile`, `as-groups`, `as-uid` and `as-user-extra`, so belay would act as someone else.
 * - In a list of files, a missing file or a name in two files is an error, and the last current context wins.
 * - With no file it tries localhost:8080, and its errors quote the file.
 */
import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, join, resolve } from 'node:path';

import { z } from 'zod';

import { BelayError } from '../../../domain/errors.ts';
import { listSome } from '../../../domain/format.ts';
import { endpointOf, portableCluster } from './cluster.ts';
import { badKubeconfig, type Entry, fieldsOf, nameSchema, readKubeconfigFile } from './file.ts';
import { inClusterTarget } from './in-cluster.ts';
import type { Target } from './target.ts';
import { portableUser, userOf } from './user.ts';

const contextSchema = z.object({
  cluster: nameSchema,
  user: nameSchema.optional(),
  namespace: nameSchema.optional(),
});

export function loadTarget({ kubeconfig, context }: { kubeconfig?: string; context?: string }): Target {
  const paths = (kubeconfig ?? process.env.KUBECONFIG ?? '').split(delimiter).filter((path) => path !== '');
  if (paths.length > 0) return targetIn([...new Set(paths.map((path) => resolve(path)))], context);

  const usual = join(homedir(), '.kube', 'config');
  if (existsSync(usual)) return targetIn([usual], context);

  const inCluster = inClusterTarget();
  if (inCluster && (context === undefined || context === inCluster.context)) return inCluster;
  throw new BelayError('bad-input', `no kubeconfig is given, and there is none at ${usual}`, {
    remedy: 'Pass --kubeconfig or set KUBECONFIG. kubeadm keeps one at /etc/kubernetes/admin.conf.',
  });
}

function targetIn(paths: string[], wanted: string | undefined): Target {
  // A list may name files that do not exist, so long as one does.
  const present = paths.filter((path) => existsSync(path));
  const files = (present.length > 0 ? present : paths).map(readKubeconfigFile);
  const entries = files.flatMap((file) => file.entries);
  const where = present.join(delimiter);
  const find = (section: Entry['section'], name: string | undefined): Entry | undefined =>
    entries.find((entry) => entry.section === section && entry.name === name);

  const current = files.find((file) => file.currentContext !== undefined)?.currentContext;
  const context = find('context', wanted ?? current);
  if (!context) throw noContext(where, entries, wanted);

  const names = fieldsOf(context, contextSchema);
  const [cluster, user] = [find('cluster', names.cluster), find('user', names.user)];
  if (!cluster || (names.user !== undefined && !user)) {
    const missing = cluster ? 'user' : 'cluster';
    throw badKubeconfig(where, `context ${context.name} names a ${missing} that is not defined`);
  }

  const endpoint = endpointOf(cluster);
  // Credentials never travel in the clear. Plain HTTP is for `kubectl proxy`, which brings its own.
  const secure = endpoint.server.startsWith('https:');
  const credentials = user && secure ? userOf(user, endpoint) : {};
  const sole = {
    name: context.name,
    namespace: names.namespace,
    cluster: portableCluster(cluster, endpoint),
    user: user && secure ? portableUser(user, credentials) : {},
  };
  return { ...endpoint, context: context.name, user: credentials, sole };
}

function noContext(where: string, entries: Entry[], wanted: string | undefined): BelayError {
  const names = new Set(entries.filter(({ section }) => section === 'context').map(({ name }) => name));
  if (names.size === 0) return badKubeconfig(where, 'it defines no context');
  const cause =
    wanted === undefined ? 'current-context is unset or unknown' : `there is no context ${wanted}`;
  return badKubeconfig(where, cause, `Pass --context with one of: ${listSome([...names], 10)}.`);
}
