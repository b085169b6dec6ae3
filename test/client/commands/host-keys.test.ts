import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { describe, expect, it } from 'vitest';
import { stringify } from 'yaml';
import { fingerprintOf } from '../../../src/drivers/ssh/public-key.ts';
import { base64 } from '../../drivers/kubernetes/certificates.ts';
import { kubeconfigOf, putNode, SERVER, start, TOKEN } from '../../drivers/kubernetes/harness.ts';
import { bytesOf, newKey } from '../../drivers/ssh/keys.ts';
import { TestNode } from '../../drivers/ssh/test-node.ts';

const fingerprint = (node: TestNode) => fingerprintOf(bytesOf(node.hostKeys[0]!.public));
const lineOf = (name: string, node: TestNode, more = '') =>
  `${name} ansible_host=127.0.0.1 ansible_port=${node.port} ansible_private_key_file=${node.keyFile} ${more}`;

/** An operator's machine with an empty known_hosts, in the folder of the first node. */
function operatorAt(home: TestNode, ...hosts: string[]) {
  home.write('known_hosts', '');
  home.write('hosts', ['[kube_control_plane]', ...hosts].join('\n'));
  home.install('belay', `exec ${process.execPath} ${resolve('dist/client/main.js')} "$@"`);
  const env = { PATH: `${join(home.folder, 'bin')}:/usr/bin:/bin`, HOME: home.folder, SHELL: '/bin/sh' };

  /** With `answers`, on a terminal. */
  async function shell(line: string, answers?: string[]) {
    const [program, ...words] = answers ? ['script', '-qec', line, '/dev/null'] : ['sh', '-c', line];
    const child = spawn(program!, words, { cwd: home.folder, env });
    let stdout = '';
    child.stderr.resume();
    child.stdout.setEncoding('utf8').on('data', (text: string) => {
      stdout += text;
      if (text.includes('[y/N]') && answers?.length) child.stdin.write(`${answers.shift()}\n`);
    });
    const [status] = await once(child, 'close');
    return { status, stdout };
  }
  const json = async (line: string) => {
    const { status, stdout } = await shell(`${line} -o json`);
    return { status, ...JSON.parse(stdout) };
  };
  return { shell, json, known: () => readFileSync(home.knownHostsFile, 'utf8').trim() };
}

const FLAGS = '-i hosts --known-hosts known_hosts';
const HOST_KEYS = `belay host-keys ${FLAGS}`;

describe('belay host-keys', () => {
  it('is what a plan points to, and adds the listed keys only once they are confirmed', async () => {
    const [a, b] = [await TestNode.start(), await TestNode.start()];
    const { json, shell, known } = operatorAt(a, lineOf('a', a), lineOf('b', b));
    const upgrade = await shell(`belay upgrade --to 1.34.3 --yes ${FLAGS}`);
    expect([upgrade.status, known()]).toEqual([3, '']);

    const command = /run: (.*)/.exec(upgrade.stdout)![1]!;
    const listed = await json(command);
    expect(listed).toMatchObject({
      ...{ status: 4, added: [] },
      unknown: [a, b].map((node) => ({ host: `[127.0.0.1]:${node.port}`, fingerprint: fingerprint(node) })),
    });
    expect(known()).toBe('');

    expect(await json(`${command} --confirm ${listed.digest}`)).toMatchObject({
      status: 0,
      added: listed.unknown,
    });
    expect(known()).toBe((a.entry(a.hostKeys[0]!) + b.entry(b.hostKeys[0]!)).trim());
    expect([a.offeredKeys, b.offeredKeys]).toEqual([[], []]);
  });

  it('adds nothing if other keys answer than those that were confirmed', async () => {
    const [a, b] = [await TestNode.start(), await TestNode.start()];
    const { json, known } = operatorAt(a, lineOf('a', a));
    const { digest } = await json(HOST_KEYS);
    a.write('hosts', `[etcd]\n${lineOf('a', b)}`);
    expect(await json(`${HOST_KEYS} --confirm ${digest}`)).toMatchObject({ status: 2, added: [] });
    expect(known()).toBe('');
  });

  it('asks about a bastion, logs in to it only then, and asks about the machines behind it', async () => {
    const [bastion, a, b] = [await TestNode.start(), await TestNode.start(), await TestNode.start()];
    const { shell, known } = operatorAt(
      a,
      lineOf('a', a),
      lineOf('b', b),
      '[bastion]',
      lineOf('bastion', bastion),
    );
    const declined = await shell(HOST_KEYS, ['n']);
    expect(declined.stdout).toContain(fingerprint(bastion));
    expect([declined.status, known(), bastion.offeredKeys, a.connections]).toEqual([1, '', [], 0]);

    const { status, stdout } = await shell(HOST_KEYS, ['y', 'y']);
    expect(status).toBe(0);
    for (const node of [bastion, a, b]) {
      expect(stdout).toContain(fingerprint(node));
      expect(known()).toContain(node.entry(node.hostKeys[0]!).trim());
    }
  });

  it('never replaces a changed key, and still adds the unknown ones', async () => {
    const [a, b] = [await TestNode.start(), await TestNode.start()];
    const { json, known } = operatorAt(a, lineOf('a', a), lineOf('b', b));
    const old = a.entry(newKey());
    a.write('known_hosts', old);
    const { digest } = await json(HOST_KEYS);
    expect(await json(`${HOST_KEYS} --confirm ${digest}`)).toMatchObject({
      ...{ status: 3, added: [{ name: 'b' }] },
      blockers: [{ node: 'a', id: 'ssh-host-key-changed' }],
    });
    expect(known()).toBe(`${old}\n${b.entry(b.hostKeys[0]!)}`.trim());
  });

  it('offers neither of two keys that would be listed under one name', async () => {
    const [a, b] = [await TestNode.start(), await TestNode.start()];
    const alias = 'ansible_ssh_common_args=-oHostKeyAlias=same';
    const { json } = operatorAt(a, lineOf('a', a, alias), lineOf('b', b, alias));
    expect(await json(HOST_KEYS)).toMatchObject({
      status: 3,
      unknown: [],
      blockers: [{ node: 'a' }, { node: 'b' }],
    });
  });

  it('asks the API for the Linux Nodes where there is no inventory', async () => {
    const node = await TestNode.start();
    const { api, connection } = await start();
    const addresses = [{ type: 'InternalIP', address: '127.0.0.1' }];
    putNode(api, 'w1', { status: { addresses, nodeInfo: { operatingSystem: 'linux' } } });
    putNode(api, 'win', { status: { addresses, nodeInfo: { operatingSystem: 'windows' } } });
    const cluster = { server: connection.server, 'certificate-authority-data': base64(SERVER.cert) };
    node.write('.kube/config', stringify(kubeconfigOf('lab', cluster, { token: TOKEN })));
    const { json } = operatorAt(node);
    expect((await json(`belay host-keys --ssh-port ${node.port}`)).unknown).toMatchObject([
      { name: 'w1', fingerprint: fingerprint(node), file: join(node.folder, '.ssh/known_hosts') },
    ]);
    expect(node.connections).toBe(1);
  });
});
