import { execFileSync } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { basename } from 'node:path';
import { expect, it } from 'vitest';
import { followFiles } from '../../../src/drivers/host/preflight/named-files.ts';
import { base64 } from '../kubernetes/certificates.ts';
import { localNode } from './local-node.ts';

const REQUEST =
  'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 5 -keyout - -subj /CN=a';
const LEAF = execFileSync('openssl', [...REQUEST.split(' '), '-addext', 'basicConstraints=CA:FALSE'], {
  stdio: 'pipe',
})
  .toString()
  .replace(/^[^]*(?=-----BEGIN CERTIFICATE)/, '');
const OF_SERVER = [
  'apiserver',
  'apiserver-kubelet-client',
  'apiserver-etcd-client',
  'apiserver-public',
  'front-proxy-client',
];

async function renewed(keys: string[], isStacked: boolean) {
  const { folder, remote } = await localNode();
  mkdirSync(`${folder}/etcd`);
  const named = [
    ...OF_SERVER.map((name) => ({ path: `${folder}/${name}.crt`, namedBy: "kube-apiserver's --a-file" })),
    ...(isStacked ? [{ path: `${folder}/etcd/peer.crt`, namedBy: "etcd's --peer-cert-file" }] : []),
  ];
  for (const { path } of named) writeFileSync(path, LEAF);
  for (const key of keys) writeFileSync(`${folder}/${key}.key`, '');
  const kubeconfigs = ['admin', 'kubelet'].map((name) => ({
    path: `/etc/kubernetes/${name}.conf`,
    content: `    client-certificate-data: ${base64(LEAF)}\n`,
  }));
  const { certificates, missingFiles } = await followFiles(remote, named, kubeconfigs);
  expect([certificates.length, missingFiles]).toEqual([named.length + 2, []]);
  return certificates.flatMap(({ path, isRenewed }) => (isRenewed ? basename(path) : [])).sort();
}

it("counts a certificate as renewed by kubeadm only where its authority's key is on the node", async () => {
  expect(await renewed(['front-proxy-ca', 'etcd/ca'], true)).toEqual([
    'apiserver-etcd-client.crt',
    'front-proxy-client.crt',
    'peer.crt',
  ]);
});

it("counts etcd's client certificate only where etcd is stacked", async () => {
  expect(await renewed(['ca', 'etcd/ca'], false)).toEqual([
    'admin.conf',
    'apiserver-kubelet-client.crt',
    'apiserver.crt',
  ]);
});
