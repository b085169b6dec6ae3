/** The kubeconfig that hooks and health gates get. It has one context, so kubectl can reach no other cluster. */

/** With a kubeconfig's own keys, and no relative path. It holds secrets: never log it. */
export interface SoleContext {
  name: string;
  namespace?: string;
  cluster: Record<string, unknown>;
  user: Record<string, unknown>;
}

/** What one script needs to reach the cluster. */
export interface ScriptAccess {
  context: SoleContext;
  /** These are redacted from what the script prints. */
  secrets: string[];
  close(): void;
}

export function accessBy(context: SoleContext): ScriptAccess {
  const { token, password, 'client-key-data': key } = context.user;
  const secrets = [token, password, key].flatMap((each) => (typeof each === 'string' && each ? each : []));
  return { context, secrets, close: () => undefined };
}

/** As JSON, which is YAML too. */
export function kubeconfigOf({ name, namespace, cluster, user }: SoleContext): string {
  return JSON.stringify({
    apiVersion: 'v1',
    kind: 'Config',
    'current-context': name,
    contexts: [{ name, context: { cluster: name, user: name, namespace } }],
    clusters: [{ name, cluster }],
    users: [{ name, user }],
  });
}

export function inBase64(pem: string | undefined): string | undefined {
  return pem && Buffer.from(pem).toString('base64');
}
