// The real shell and the real openssl, on a folder that stands in for /etc/kubernetes.
import { execFileSync } from 'node:child_process';
import { X509Certificate } from 'node:crypto';
import {
  chmodSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, it } from 'vitest';
import { leavesToRenew } from '../../../src/domain/certificates/pki.ts';
import { pki } from '../../../src/drivers/host/certificates/pki.ts';
import { base64 } from '../kubernetes/certificates.ts';
import { localNode } from './local-node.ts';

const DRAFT = { upgradeId: 'up', name: 'renewal' };
const NEW_KEY = '-newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes';

async function controlPlane(caOptions = '') {
  const { folder, remote } = await localNode(
    (
      own,
    ) => `KUBERNETES=${own} MANIFESTS=${own}/manifests ADMIN_CONF=${own}/admin.conf ROOT_KUBECONFIG=${own}/root.conf
      inspect_certificates() {
        printf '%s\\n' "now=$(date +%s)" supervisor=systemd apiServer=secure-port=6443 apiServer=client-ca-file=${own}/ca.crt \\
          signing=cluster-signing-cert-file=${own}/ca.crt signing=cluster-signing-key-file=${own}/ca.key
        show_file unit ${own}/unit; show_file manifest $MANIFESTS/kube-apiserver.yaml; show_kubeconfig $ADMIN_CONF
      }`,
  );
  const sh = (script: string) =>
    execFileSync('sh', ['-ec', script], { cwd: folder, stdio: 'pipe' }).toString();
  const read = (name: string) => readFileSync(`${folder}/${name}`, 'utf8');
  const issue = (name: string, subject: string, extension: string, ca = 'ca') =>
    sh(`openssl req -new ${NEW_KEY} -keyout ${name}.key -subj '${subject}' -addext '${extension}' |
        openssl x509 -req -CA ${ca}.crt -CAkey ${ca}.key -days 90 -copy_extensions copy -out ${name}.crt`);
  for (const ca of ['ca', 'other'])
    sh(`openssl req -x509 ${NEW_KEY} -keyout ${ca}.key -subj /CN=${ca} ${caOptions} -out ${ca}.crt`);
  // A certificate that begins in the same second as its CA counts as backdated.
  await sleep(1001 - (Date.now() % 1000));
  issue('real', '/CN=kube-apiserver', 'subjectAltName=DNS:*.example,IP:10.0.0.1,IP:::1');
  symlinkSync('real.crt', `${folder}/apiserver.crt`);
  issue('admin', '/O=a+O=b\\/c/CN=the admin', 'extendedKeyUsage=clientAuth');
  issue('foreign', '/CN=foreign', 'extendedKeyUsage=clientAuth', 'other');
  const fields = {
    'certificate-authority': 'ca.crt',
    'client-certificate': 'admin.crt',
    'client-key': 'admin.key',
  };
  const kubeconfig = `# ours\n${Object.entries(fields)
    .map(([field, name]) => `    ${field}-data: ${base64(read(name))}`)
    .join('\n')}\n`;
  for (const name of ['admin.conf', 'root.conf']) writeFileSync(`${folder}/${name}`, kubeconfig);
  chmodSync(`${folder}/admin.conf`, 0o640);
  mkdirSync(`${folder}/manifests`);
  writeFileSync(`${folder}/unit`, '[Service]\nExecStart=/usr/bin/kubelet\n');
  const flags = { 'client-ca': 'ca', 'tls-cert': 'apiserver', 'proxy-client-cert': 'foreign' };
  const container = {
    name: 'kube-apiserver',
    command: [
      'kube-apiserver',
      ...Object.entries(flags).map(([flag, name]) => `--${flag}-file=${folder}/${name}.crt`),
    ],
    volumeMounts: [{ name: 'pki', mountPath: folder }],
  };
  const spec = { containers: [container], volumes: [{ name: 'pki', hostPath: { path: folder } }] };
  const metadata = { name: 'kube-apiserver', namespace: 'kube-system' };
  writeFileSync(`${folder}/manifests/kube-apiserver.yaml`, JSON.stringify({ kind: 'Pod', metadata, spec }));

  const driver = pki(remote);
  const seen = await driver.read();
  const [authority] = seen.bundles.flatMap(({ authorities }) => authorities).filter(({ hasKey }) => hasKey);
  const install = (files: string) => remote.call(['install_certificates', 'up', DRAFT.name, files]);
  return { folder, driver, seen, authority, sh, read, install };
}

describe('a renewal', () => {
  it('keeps names, links and modes, gives a kubeconfig a new key, and can be undone', async () => {
    const { folder, driver, seen, authority, read, install } = await controlPlane();
    const contents = () => ['admin.conf', 'root.conf', 'apiserver.crt'].map(read);
    const before = contents();
    const leaves = leavesToRenew(seen, 'cp1');
    expect(leaves.map(({ path }) => path)).toEqual([`${folder}/admin.conf`, `${folder}/apiserver.crt`]);
    const fingerprints = [];
    for (const leaf of leaves) {
      const request = await driver.request(DRAFT, leaf);
      const certificate = await driver.sign(request, leaf, authority);
      fingerprints.push(await driver.draftLeaf(DRAFT, leaf, { request, certificate, authority }));
    }
    expect(contents()).toEqual(before);

    await install('target');
    await install('target');
    const renewed = leavesToRenew(await driver.read(), 'cp1');
    expect(renewed.map(({ fingerprint }) => fingerprint)).toEqual(fingerprints);
    expect(renewed.map(({ profile }) => profile)).toEqual(leaves.map(({ profile }) => profile));
    expect(renewed.map(({ validToMs }) => Math.round((validToMs - Date.now()) / 86_400_000))).toEqual([
      90, 90,
    ]);
    expect(read('admin.conf')).not.toContain(base64(read('admin.key')));
    expect(read('root.conf')).toBe(read('admin.conf'));
    expect(statSync(`${folder}/admin.conf`).mode & 0o777).toBe(0o640);
    expect(lstatSync(`${folder}/apiserver.crt`).isSymbolicLink()).toBe(true);

    await install('snapshot');
    expect(contents()).toEqual(before);
  });

  it("signs the subject that belay gives, and not the request's", async () => {
    const { driver, seen, authority, sh } = await controlPlane();
    const request = sh(
      `openssl req -new ${NEW_KEY} -keyout k -subj /O=system:masters/CN=x -addext basicConstraints=CA:TRUE`,
    );
    const [, leaf] = leavesToRenew(seen, 'cp1');
    const signed = new X509Certificate(await driver.sign({ request, publicKey: '' }, leaf, authority));
    expect([signed.subject, signed.ca]).toEqual(['CN=kube-apiserver', false]);
  });

  it.each([
    ['-CA other.crt -CAkey other.key -copy_extensions copy', 'CN=ca has not signed it'],
    ['-CA ca.crt -CAkey ca.key', 'it lacks DNS:*.example'],
    ['-CA ca.crt -CAkey ca.key -copy_extensions copy -days 0', 'it has expired'],
    [
      '-CA ca.crt -CAkey ca.key -copy_extensions copy -subj /O=x/CN=kube-apiserver',
      'its subject is not CN=kube-apiserver',
    ],
    ['-CA ca.crt -CAkey ca.key -copy_extensions copy -force_pubkey admin.pub', 'it answers another request'],
  ])('refuses an external answer signed with %s', async (options, flaw) => {
    const { driver, seen, authority, sh } = await controlPlane();
    const [, leaf] = leavesToRenew(seen, 'cp1');
    const request = await driver.request(DRAFT, leaf);
    const { path, answer } = await driver.askExternally(request, 'ca/one');
    expect(answer).toBeUndefined();
    sh('openssl pkey -in admin.key -pubout -out admin.pub');
    sh(`openssl x509 -req -in ${path} ${options} | sed 's/$/\\r/' >${path.replace(/csr$/, 'crt')}`);
    const { answer: certificate } = await driver.askExternally(request, 'ca/one');
    await expect(driver.draftLeaf(DRAFT, leaf, { request, certificate, authority })).rejects.toThrow(flaw);
  });
});

describe('a rotation', () => {
  it('hands both CAs to another node with no key in view', async () => {
    const [one, other] = [await controlPlane(), await controlPlane()];
    await one.driver.rotation.create(one.seen.clusterCa);
    const sealed = await one.driver.rotation.seal(
      one.seen.clusterCa,
      await other.driver.rotation.invite('up'),
    );
    expect(Buffer.from(sealed.replace(/-----.*/g, ''), 'base64').includes('PRIVATE KEY')).toBe(false);
    await other.driver.rotation.open('up', other.seen.clusterCa, sealed);
    const filesOf = ({ folder, read }) =>
      readdirSync(`${folder}/belay-rotation`).map((name) => read(`belay-rotation/${name}`));
    expect(filesOf(other)).toEqual(filesOf(one));
    expect(statSync(`${other.folder}/belay-rotation`).mode & 0o777).toBe(0o700);
  });

  const NO_ID = '-addext subjectKeyIdentifier=none -addext authorityKeyIdentifier=none';

  it.each([
    ['new', 'old', ''],
    ['old', 'new', ''],
    ['new', 'old', NO_ID],
    ['old', 'new', NO_ID],
  ])(
    'lets a server of the %s CA be verified by a client that has only the %s one %s',
    async (side, known, caOptions) => {
      const { folder, driver, seen, sh } = await controlPlane(caOptions);
      await driver.rotation.create(seen.clusterCa);
      const { rotation } = await driver.read();
      const [, leaf] = leavesToRenew(seen, 'cp1');
      writeFileSync(
        `${folder}/leaf`,
        await driver.sign(await driver.request(DRAFT, leaf), leaf, rotation[side]),
      );
      writeFileSync(`${folder}/chain`, rotation[side].crossSigned);
      expect(sh(`openssl verify -CAfile ${rotation[known].path} -untrusted chain leaf`)).toBe('leaf: OK\n');
    },
  );
});
