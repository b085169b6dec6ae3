// Each limit refuses in words, in a process whose heap is small.
import { once } from 'node:events';
import { symlinkSync, truncateSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { dirname, join } from 'node:path';
import { pipeline } from 'node:stream';
import { describe, expect, it, onTestFinished } from 'vitest';
import { TestNode } from '../drivers/ssh/test-node.ts';
import { cappedReaders, type Reader } from './support/capped.ts';
import { MIB, scratch, type Write } from './support/files.ts';

const read = cappedReaders();
const refusal = (cause: string) => expect.stringMatching(new RegExp(`^refused: .*${cause}`));

const times = (count: number, piece: (index: number) => string) =>
  Array.from({ length: count }, (_, index) => piece(index)).join('');

/** Each list holds the one before it nine times. */
const ALIAS_BOMB = `l0: &l0 [a]\n${times(20, (n) => `l${n + 1}: &l${n + 1} [${`*l${n},`.repeat(9)}]\n`)}`;

const kubeconfigWith = (cluster: string, server = 'https://127.0.0.1:1') =>
  `current-context: a\ncontexts: [{ name: a, context: { cluster: a } }]\nclusters: [{ name: a, cluster: { server: "${server}", ${cluster} } }]`;

describe('the size of a file', () => {
  /** It takes no room on the disk. */
  function hugeFile(write: Write): string {
    const path = write('huge', '');
    truncateSync(path, 8192 * MIB);
    return path;
  }

  it.each<[Reader, string]>([
    ['inventory', 'larger than 16 MiB'],
    ['belay.yaml', 'larger than 1 MiB'],
    ['saved plan', 'larger than 64 MiB'],
    ['ssh_config', 'larger than 4 MiB'],
    ['kubeconfig', 'larger than 16 MiB'],
    ['key file', 'larger than 1 MiB'],
    ['--known-hosts', 'larger than 64 MiB'],
    ['secret', 'cannot be read'],
    ['log', 'is not UTF-8'],
  ])('is limited for %s', async (reader, cause) => {
    expect(await read(reader, hugeFile(scratch()))).toEqual(refusal(cause));
  });

  it('is limited for a file that a kubeconfig names', async () => {
    const write = scratch();
    const path = write('config', kubeconfigWith(`certificate-authority: ${hugeFile(write)}`));
    expect(await read('kubeconfig', path)).toEqual(refusal('larger than 16 MiB'));
  });
});

describe('what a file holds', () => {
  const nestedGroups = (count: number) =>
    `[etcd]\nh\n[g0:children]\netcd\n${times(count - 2, (n) => `[g${n + 1}:children]\ng${n}\n`)}`;
  const jumpsOf = (count: number) => `Host w1\nProxyJump ${times(count, (n) => `,j${n}`).slice(1)}`;

  // prettier-ignore
  it.each<[Reader, string, () => string]>([
    ['inventory', 'range makes more than 50000 hosts', () => `[etcd]\nh${'[0:999999999]'.repeat(9)}`],
    ['inventory', ':3: makes more than 50000 hosts', () => '[etcd]\nh[1:50000]\nlast'],
    ['inventory', 'file: etcd.hosts.last: makes more than 50000 hosts', () => `etcd: { hosts: { 'h[1:50000]', last } }\nall: { vars: { a: [${'1,'.repeat(300_000)}] } }`],
    ['inventory', 'more than 50000 nodes', () => `{"nodes": [${'1,'.repeat(50_000)}1]}`],
    ['inventory', 'hosts has more than 100000 items', () => `{"etcd": [${'1,'.repeat(MIB)}1]}`],
    ['inventory', 'hosts are named more than 1000000 times', () => 'h[1:1000]\n'.repeat(100_000)],
    ['inventory', 'groups are named more than 200000 times', () => `all: &a { children: {${times(1000, (n) => `c${n},`)}} }\n${times(1000, (n) => `g${n}: *a\n`)}`],
    ['inventory', '2000000 memberships', () => `[etcd]\nh[1:1500]\n${times(1500, (n) => `[g${n}:children]\netcd\n`)}`],
    ['inventory', 'nested more than 100 deep', () => nestedGroups(101)],
    ['inventory', 'groups are nested more than 100', () => nestedGroups(9000)],
    ['inventory', ':1: is nested more than 300 deep', () => `a: ${'['.repeat(15 * MIB)}`],
    ['inventory', 'file: is nested more than 300 deep', () => `{"a": ${'['.repeat(7 * MIB)}${']'.repeat(7 * MIB)}}`],
    ['inventory', 'merges more than 1000000 keys', () => `a: &a {${times(9000, (n) => `k${n},`)}}\nb: [${'{<<: *a},'.repeat(9000)}]`],
    ['inventory', ':2: is longer than 1 MiB', () => `[etcd]\nh a="${'a'.repeat(15 * MIB)}"`],
    ['inventory', ':2: is not valid YAML', () => `a: b\n${']'.repeat(MIB)}`],
    ['belay.yaml', 'more than 100000 values', () => `limit: [${'1,'.repeat(MIB / 2 - 9)}]`],
    ['belay.yaml', 'nested too deep', () => '['.repeat(MIB)],
    ['belay.yaml', 'aliases that lead nowhere or expand too far', () => ALIAS_BOMB],
    ['kubeconfig', 'line 1 is nested too deep', () => '['.repeat(15 * MIB)],
    ['kubeconfig', 'more than 200000 values', () => `users: [${'1,'.repeat(200_000)}]`],
    ['kubeconfig', 'with its aliases written out', () => ALIAS_BOMB],
    ['kubeconfig', 'its aliases written out', () => '&self { a: *self }'],
    ['ssh_config', 'more than 8 hosts', () => jumpsOf(9)],
  ])('is limited for %s: %s', async (reader, cause, text) => {
    expect(await read(reader, scratch()('file', text()))).toEqual(refusal(cause));
  });

  // prettier-ignore
  it.each<[Reader, string, () => string]>([
    ['inventory', '50,000 hosts', () => '[etcd]\nh[1:50000]'],
    ['inventory', 'brackets in a string', () => JSON.stringify({ etcd: ['h'], all: { vars: { a: `"${'['.repeat(400)}` } } })],
    ['inventory', 'groups 100 deep', () => nestedGroups(100)],
    ['inventory', 'groups 100 deep in YAML', () => `${times(99, (n) => `{ g${n}: { children: `)}{ etcd: { hosts: h } }${' } }'.repeat(99)}`],
    ['inventory', 'aliases that nothing needs written out', () => `${ALIAS_BOMB}nodes: [{ address: a, role: [etcd] }]\naddons: *l20`],
    ['belay.yaml', '1 MiB', () => '#'.repeat(MIB)],
    ['kubeconfig', 'a value of 15 MiB', () => kubeconfigWith(`note: "${'a'.repeat(15 * MIB)}"`)],
    ['ssh_config', '8 jump hosts', () => jumpsOf(8)],
  ])('is within the limits for %s with %s', async (reader, _, text) => {
    expect(await read(reader, scratch()('file', text()))).toBe('accepted');
  });
});

describe('files that lead to files', () => {
  function includes(depth: number, timesEach: number): string {
    const write = scratch();
    let path = write('0', '');
    for (let level = 1; level <= depth; level += 1)
      path = write(`${level}`, `Include${` ${path}`.repeat(timesEach)}`);
    return path;
  }

  it('may be 16 deep in ssh_config, and 10,000 in all', async () => {
    expect(await read('ssh_config', includes(16, 1))).toBe('accepted');
    expect(await read('ssh_config', includes(17, 1))).toEqual(refusal('more than 16 files deep'));
    expect(await read('ssh_config', includes(16, 9))).toEqual(refusal('more than 10000 files'));
  });

  it("may not lead an inventory's folder in a circle", async () => {
    const folder = dirname(scratch()('hosts', '[etcd]\nh'));
    symlinkSync('.', join(folder, 'again'));
    expect(await read('inventory', folder)).toEqual(refusal('more than 8 folders deep'));
  });
});

describe('output with no end', () => {
  const endless = (redirect: string) =>
    `line=${'a'.repeat(16_000)}; while echo $line ${redirect}; do :; done`;

  it.each(['', '>&2'])('is cut off from a dynamic inventory %s', async (redirect) => {
    const path = scratch()('inventory', `#!/bin/sh\n${endless(redirect)}`, 0o700);
    expect(await read('inventory', path)).toEqual(refusal('printed more than 16 MiB'));
  });

  it.each(['', '>&2'])('is cut off from a command on a node %s', async (redirect) => {
    const node = await TestNode.start();
    const order = { route: node.route(), knownHostsFile: node.knownHostsFile, script: endless(redirect) };
    const path = node.write('order.json', JSON.stringify(order));
    expect(await read('command', path)).toEqual(refusal('passed the limit of 8 MiB'));
  });

  async function endlessServer(): Promise<string> {
    function* zeros() {
      for (;;) yield Buffer.alloc(MIB);
    }
    const server = createServer((_, response) => pipeline(zeros, response, () => undefined));
    await once(server.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => void server.close().closeAllConnections());
    return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  }

  it.each<Reader>(['checksum file', 'newest release in a mirror'])('is cut off for a %s', async (reader) => {
    expect(await read(reader, await endlessServer())).toEqual(refusal('larger than the limit of 1 MiB'));
  });

  it('is cut off from the API', async () => {
    const path = scratch()('config', kubeconfigWith('insecure-skip-tls-verify: true', await endlessServer()));
    expect(await read('API', path)).toEqual(refusal('larger than 256 MiB'));
  });

  it('is passed over from a gate or a hook, of which only the status counts', async () => {
    expect(await read('HTTP gate', await endlessServer())).toBe('accepted');
    expect(await read('hook', 'yes | head -c 300000000')).toBe('accepted');
  });
});
