import type { Rule } from '../rule.ts';

export const API_SERVER_RULES = [
  {
    id: 'encryption-key-changed',
    severity: 'blocker',
    message: 'the API server lacks the key with which objects were encrypted',
    explain: () => ({
      cause:
        'etcd holds objects that were encrypted with a key that the file of --encryption-provider-config no longer has. A tool that writes that file anew may have replaced the key.',
      remedy:
        'Put the old key back under its old name, from a backup or another control-plane node, and keep the new one too. Restart each API server. Delete no object: with its key it is readable again.',
    }),
    signs: [
      { keyword: 'no matching key was', pattern: /no matching key was found for the provided/ },
      // The key has the old name and another secret.
      {
        keyword: 'to transform key',
        pattern:
          /unable to transform key.{0,400}?(?:invalid padding on input|message authentication failed|output array was not large enough)/,
      },
      {
        keyword: 'to decrypt data',
        pattern:
          /failed to decrypt data.{0,40}?(?:invalid padding on input|cipher: message authentication failed|output array was not large enough)/,
      },
    ],
  },
  {
    id: 'encryption-provider-dropped',
    severity: 'blocker',
    message: 'the API server lacks the provider with which objects were encrypted',
    explain: () => ({
      cause:
        'etcd holds encrypted objects, and this API server runs without --encryption-provider-config, or without their provider in that file. kubeadm drops a flag that only the manifest had.',
      remedy:
        "Put the flag, its volume and the provider back on every API server, and add the flag and the volume to kubeadm's ConfigMap.",
    }),
    signs: [
      { keyword: 'identity transformer', pattern: /identity transformer tried to read encrypted data/ },
      { keyword: 'no matching prefix', pattern: /no matching prefix found/ },
    ],
  },
  {
    id: 'admission-plugin-rejected',
    severity: 'blocker',
    message: 'the new API server rejects an old admission plugin',
    explain: (plugin = 'a plugin') => ({
      cause: `The API server's flags still name ${plugin}, which this version no longer has.`,
      remedy: `Remove ${plugin} from the API server's manifest and from kubeadm's ConfigMap.`,
    }),
    signs: [
      {
        keyword: '" is unknown',
        pattern: /admission-(?:plugins|control) plugin "(?<subject>\w{1,80})" is unknown/,
      },
      { keyword: 'unknown admission', pattern: /unknown admission plugin: (?<subject>\w{1,80})/ },
    ],
  },
  {
    id: 'apiserver-probes-refused',
    severity: 'blocker',
    message: "the API server refuses the kubelet's probes",
    explain: () => ({
      cause:
        "kubeadm's probes carry no credentials, and this API server refuses anonymous requests. So the kubelet kills it again and again.",
      remedy:
        'Allow anonymous requests to /livez, /readyz and /healthz in an AuthenticationConfiguration, or remove --anonymous-auth=false, or give the manifest TCP probes through a kubeadm patch.',
    }),
    // Not 403, which every API server answers until it has loaded its roles.
    signs: [
      { keyword: 'statuscode: 401', pattern: /kube-apiserver.{0,300}?probe failed with statuscode: 401/ },
    ],
  },
  {
    id: 'certificate-expired',
    severity: 'warning',
    message: 'a certificate has expired',
    explain: () => ({
      cause: "A certificate is past its end date, or a node's clock is wrong.",
      remedy:
        'Check the clocks. belay certs lists what has expired, and belay certs renew renews it. While the API is down, give both an inventory with -i.',
    }),
    signs: [
      {
        keyword: 'certificate has expired',
        // Any client with an old kubeconfig makes a healthy API server say this.
        pattern: /x509: certificate has expired(?<!Unable to authenticate the request.{0,100})/,
        times: 3,
      },
    ],
    yieldsTo: ['kubelet-certificate-expired'],
  },
] as const satisfies Rule[];
