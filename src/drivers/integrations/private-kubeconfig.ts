import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { BelayError, messageOf } from '../../domain/errors.ts';
import { IN_CLUSTER } from '../kubernetes/kubeconfig/in-cluster.ts';
import { kubeconfigOf, type SoleContext } from '../kubernetes/kubeconfig/sole-context.ts';

/** With these variables set, Helm, Ansible, Terraform and client-go would ignore KUBECONFIG. */
const OTHER_CLUSTER = /^(HELM_KUBE|K8S_AUTH_|KUBE_(CONFIG_PATHS?|CTX.*|HOST)$|KUBERNETES_MASTER$)/;
/** With these variables, a program in a pod finds that pod's cluster. */
const OWN_POD = /^KUBERNETES_SERVICE_(HOST|PORT)$/;

const NOWHERE: SoleContext = { name: 'none', cluster: { server: 'https://none.invalid' }, user: {} };

/** Writes a temporary kubeconfig, and gives `work` its folder and the variables that make programs use only it. */
export async function withPrivateKubeconfig<Result>(
  context = NOWHERE,
  work: (folder: string, variables: Record<string, string | undefined>) => Promise<Result>,
): Promise<Result> {
  const folder = await mkdtemp(join(tmpdir(), 'belay-kubeconfig-')).catch(explain);
  try {
    const path = join(folder, 'config');
    await writeFile(path, kubeconfigOf(context), { mode: 0o600 }).catch(explain);
    const misleading = Object.keys(process.env).filter(
      (name) => OTHER_CLUSTER.test(name) || (OWN_POD.test(name) && context.name !== IN_CLUSTER),
    );
    return await work(folder, {
      ...Object.fromEntries(misleading.map((name) => [name, undefined])),
      KUBECONFIG: path,
      // kubectl keys its cache by the server's name, which is the same for every cluster that is reached through SSH.
      KUBECACHEDIR: join(folder, 'cache'),
    });
  } finally {
    // What the script has left running may write there for a moment more.
    await rm(folder, { recursive: true, force: true, maxRetries: 3 });
  }
}

function explain(error: unknown): never {
  throw new BelayError('blocked', `cannot write a kubeconfig on the Temporal worker: ${messageOf(error)}`, {
    remedy: `free some space in ${tmpdir()}, and check that the Temporal worker may write there`,
  });
}
