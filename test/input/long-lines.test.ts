// A reader whose work grows with the square of a line's length needs many minutes for one of these, and is killed.
import { expect, it } from 'vitest';
import { cappedReaders, type Reader } from './support/capped.ts';
import { MIB, scratch } from './support/files.ts';

const read = cappedReaders();

// prettier-ignore
const LINES: [reader: Reader, before: string, repeated: string, after?: string, sizeMiB?: number][] = [
  ['inventory', '[etcd]\nh a="', '\\"'],
  ['inventory', '[etcd]', ' ', 'x'],
  ['inventory', '[etcd:vars]\na=1', ' ', 'x'],
  ['inventory', 'a: b\n', '\t', '#'],
  ['ssh_config', 'Host ', '*a', 'b'],
  ['ssh_config', 'User', ' ', '"'],
  ['ssh_config', 'Host w1\nProxyJump ', '@', ':'],
  ['known_hosts', 'a', ' ', 'b\u2028c'],
  ['known_hosts', '', '*a', 'b ssh-rsa AAAA'],
  ['key file', '-----BEGIN OPENSSH PRIVATE KEY-----\n', 'A'],
  ['kubeconfig', 'current-context: a\ncontexts: [{ name: a, context: { cluster: a } }]\nclusters:\n- name: a\n  cluster:\n    server: https://127.0.0.1:1', '/', 'a'],
  ['checksums', 'a'.repeat(64), ' ', 'b\u2028c'],
  ['checksums', 'SHA256 (', ') = '],
  ['certificates', '', '-----BEGIN CERTIFICATE-----', '', 8],
  ['unit', 'EnvironmentFile=/', '*a', 'b'],
  ['unit', 'EnvironmentFile=/*\nA=a', ' '],
  ['version', '', '1'],
  ['window', '', 'mon, '],
  ['evidence', '', 'eyJ-'],
  ['evidence', '', 'a', '', 8],
  ['evidence', '://', 'a:'],
  ['evidence', '', '-----BEGIN PRIVATE KEY-----\n'],
  ['terminal', '', '\x90'],
  ['terminal', '\x1b[', ' '],
  ['log', '', '\\'],
  ['log', '', 'unknown flag: -'],
  ['log', '"MESSAGE":[', '1,'],
];

it.each(LINES)('the reader of %s comes to the end of %j and endless %j', async (reader, ...line) => {
  const [before, repeated, after = '', sizeMiB = 0.9] = line;
  const text = before + repeated.repeat((sizeMiB * MIB) / repeated.length) + after;
  expect(await read(reader, scratch()('file', text))).toMatch(/^(accepted|refused)/);
});
