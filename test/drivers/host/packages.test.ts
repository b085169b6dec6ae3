import { mkdirSync, writeFileSync } from 'node:fs';
import { generateKey, readKeys, reformatKey, revokeKey } from 'openpgp';
import { describe, expect, it } from 'vitest';
import { expiryOf, renewed } from '../../../src/drivers/host/installers/keyrings.ts';
import { refuseOlderOci } from '../../../src/drivers/host/runtimes/packaged.ts';
import { localNode } from './local-node.ts';

const YEAR_S = 365 * 24 * 3600;
const MADE = new Date('2020-01-01');
const userIDs = [{ name: 'packager' }];

const make = () =>
  generateKey({ userIDs, subkeys: [], date: MADE, keyExpirationTime: YEAR_S, format: 'object' });
const extend = ({ privateKey }) =>
  reformatKey({
    privateKey,
    userIDs,
    date: new Date('2020-06-01'),
    keyExpirationTime: 90 * YEAR_S,
    format: 'object',
  });
const armored = ({ publicKey }) => Buffer.from(publicKey.armor());
const binary = ({ publicKey }) => Buffer.from(publicKey.write());

describe('a keyring', async () => {
  const [old, other] = [await make(), await make()];
  const [extended, stranger] = [await extend(old), await extend(other)];

  it.each([armored, binary])('is renewed in its own format: %#', async (format) => {
    expect(await expiryOf(format(old))).toBe(MADE.getTime() + YEAR_S * 1000);
    const keyring = await renewed(format(old), [armored(extended)]);
    expect(keyring.toString().startsWith('-----BEGIN')).toBe(format === armored);
    expect(await expiryOf(keyring)).toBeUndefined();
  });

  it('takes no other key, and loses none', async () => {
    expect(await renewed(binary(old), [armored(stranger), Buffer.from('<html>')])).toBeUndefined();
    const fingerprints = async (binaryKeys) =>
      (await readKeys({ binaryKeys })).map((key) => key.getFingerprint());
    const served = [Buffer.concat([armored(stranger), armored(extended)])];
    expect(await fingerprints(await renewed(binary(old), served))).toEqual(await fingerprints(binary(old)));
    const both = Buffer.concat([binary(other), binary(old)]);
    expect(await fingerprints(await renewed(both, [armored(extended)]))).toEqual(await fingerprints(both));
  });

  it('is not shortened, and stays revoked', async () => {
    expect(await renewed(binary(extended), [armored(old)])).toBeUndefined();
    const revoked = await revokeKey({ key: old.privateKey, date: new Date('2020-02-01'), format: 'object' });
    const binaryKeys = (await renewed(binary(revoked), [armored(extended)])) ?? binary(revoked);
    expect(await (await readKeys({ binaryKeys }))[0].isRevoked()).toBe(true);
  });
});

it.each([
  ['1.2.9', 'would take runc from 1.3.3 to 1.2.9'],
  ['1.3.3', undefined],
  ['1.10.0', undefined],
])("judges a package's runc %s against the 1.3.3 in use", async (version, problem) => {
  const { folder, remote } = await localNode(() => "find_programs() { echo 'program=/usr/bin/runc|'; }");
  mkdirSync(`${folder}/usr/bin`, { recursive: true });
  writeFileSync(`${folder}/usr/bin/runc`, `#!/bin/sh\necho runc version ${version}`, { mode: 0o755 });
  const release = { packageRoot: folder, programs: [`${folder}/usr/bin/runc`] };
  const change = { name: 'containerd', to: '1.7.27', ociTo: 'runc', ociAtLeast: '1.3.3' };
  const message = await refuseOlderOci(remote, release, change, 'runc').catch((error) => error.message);
  expect(message).toEqual(problem && expect.stringContaining(problem));
});

it.each([
  ['a unit that sets none', '/', '', '1048576:1048576', 'LimitNOFILE=1048576:1048576'],
  ['a unit that sets one', '/', 'LimitNOFILE=65535', '1048576:1048576', undefined],
  [
    "an image's unit, which the next may lack",
    '/etc/',
    'LimitNOFILE=infinity',
    '65535:65535',
    'LimitNOFILE=65535:65535',
  ],
  ["pods that have only systemd's default", '/', '#LimitNOFILE=infinity', '1024:524288', undefined],
])('keeps the limit of open files, or not, for %s', async (_, below, line, limit, kept) => {
  const { folder, remote } = await localNode(
    (folder) => `has_systemd() { true; }; runtime_unit() { echo containerd; }; show() { cat "$1"; }
      systemctl() { case $* in *DefaultLimit*) echo 1024 ;; *FragmentPath*) echo ${folder}/unit ;; esac; }`,
  );
  writeFileSync(`${folder}/unit`, `[Service]\n${line}\n`);
  const { stdout } = await remote.call(['keep_open_files', limit, below, 'show']);
  expect(/^Limit.*/m.exec(stdout)?.[0]).toBe(kept);
});
