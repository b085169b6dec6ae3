import { spawnSync } from 'node:child_process';
import { createHmac, generateKeyPairSync } from 'node:crypto';
import { describe, expect, it } from 'vitest';
import { certificateIn } from '../../src/drivers/host/preflight/named-files.ts';
import { readKeyFile } from '../../src/drivers/ssh/key-file.ts';
import { findKnownKeys, KnownHostsFile, spellHost } from '../../src/drivers/ssh/known-hosts.ts';
import { formatPublicKey, parsePublicKey, publicHalfOf } from '../../src/drivers/ssh/public-key.ts';
import { selfSigned } from '../drivers/kubernetes/certificates.ts';
import { bytesOf, newKey } from '../drivers/ssh/keys.ts';
import { commented, damaged, isInstalled, scratch } from './support/files.ts';
import { type Dice, forAll } from './support/property.ts';

const ED25519_HEAD = Buffer.from('\0\0\0\x0bssh-ed25519\0\0\0\x20');
const publicKeyOf = (dice: Dice) => Buffer.concat([ED25519_HEAD, dice.bytes(32, 32)]);

/** As it comes out of a secret store or a YAML file. */
const pasted = (dice: Dice, pem: string) =>
  dice.pick(['', '\n', '\ufeff']) +
  pem.replace(/^/gm, dice.pick(['', '    '])).replaceAll('\n', dice.pick(['\n', '\r\n', ' \n']));

describe('known_hosts', () => {
  const HOSTS = ['w1', 'W1', 'w2', '[w1]:2222', 'w?', '*', '!w1', '[w*]:2222', '![w2]:*', 'w1.test'];

  function entryOf(dice: Dice): string {
    const salt = dice.bytes(20, 20);
    const hash = createHmac('sha1', salt)
      .update(dice.pick(['w1', '[w1]:2222']))
      .digest('base64');
    const hosts = dice.chance(0.2)
      ? `|1|${salt.toString('base64')}|${hash}`
      : dice.list(1, 3, () => dice.pick(HOSTS));
    const marker = dice.pick(['', '', '', '@revoked ', '@cert-authority ']);
    return `${marker}${hosts}${dice.pick(' \t')}${formatPublicKey(publicKeyOf(dice))}${dice.pick(['', ' a\u2028b'])}`;
  }

  it.runIf(isInstalled('ssh-keygen'))(
    'gives the lines that ssh-keygen finds, with their markers',
    async () => {
      const write = scratch();
      await forAll(
        15,
        (dice) =>
          commented(
            dice,
            dice.list(5, 20, () => entryOf(dice)),
          ),
        (text, dice) => {
          const address = dice.pick(['w1', 'w2']);
          const machine = { name: address, address, port: dice.pick([22, 2222]) };
          const path = write('known_hosts', `${text}\n`);
          const { stdout } = spawnSync('ssh-keygen', ['-F', spellHost(machine), '-f', path], {
            encoding: 'utf8',
          });
          const marked = (marker: string) =>
            [...stdout.matchAll(new RegExp(`found: line (\\d+) ?${marker}$`, 'gm'))].map(([, line]) => ({
              line: +line,
            }));

          const files = [
            new KnownHostsFile(path, dice.pick([text, `\ufeff${text.replaceAll('\n', '\r\n')}`])),
          ];
          expect(findKnownKeys(files, machine, 'all')).toMatchObject({
            trusted: marked(''),
            revoked: marked('REVOKED'),
            authorities: marked('CA'),
          });
        },
      );
    },
  );

  it('keeps a revocation whatever damaged line stands above it', () =>
    forAll(
      200,
      (dice) => ({ above: damaged(dice, entryOf(dice)), key: publicKeyOf(dice) }),
      ({ above, key }) => {
        const text = `${above}\n@revoked * ${formatPublicKey(key)}`;
        const { revoked } = findKnownKeys(
          [new KnownHostsFile('', text)],
          { name: 'w1', address: 'w1', port: 22 },
          'all',
        );
        expect(revoked.at(-1).key).toEqual(key);
      },
    ));
});

describe('a public key', () => {
  it('is read back, but not under the name of another type', () =>
    forAll(100, publicKeyOf, (key, dice) => {
      const line = `${dice.text(' \t', 0, 2)}${formatPublicKey(key)}${dice.pick(['', '\r\n', ' me@here'])}`;
      expect(parsePublicKey(line)).toEqual(key);
      expect(parsePublicKey(line.replace('ssh-ed25519', 'ssh-rsa'))).toBeUndefined();
    }));

  it('is found whole or not at all in a locked key that is cut short', () => {
    const pair = newKey('ed25519', 'hunter2');
    expect(publicHalfOf(pair.private)).toEqual(bytesOf(pair.public));
    for (let length = 0; length < pair.private.length; length += 3) {
      expect([undefined, bytesOf(pair.public)]).toContainEqual(publicHalfOf(pair.private.slice(0, length)));
    }
  });
});

describe('a key file', () => {
  const { privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
  const KEYS = {
    ed25519: newKey().private,
    ecdsa: newKey('ecdsa').private,
    sec1: `${privateKey.export({ format: 'pem', type: 'sec1' })}`,
    pkcs8: `${privateKey.export({ format: 'pem', type: 'pkcs8' })}`,
  };
  const kindOf = (dice: Dice) => dice.pick(Object.keys(KEYS));

  it('holds the same key however it was pasted', async () => {
    const write = scratch();
    const keyIn = (text: string) => {
      const file = readKeyFile(write('key', text));
      return file.state === 'ready' ? file.key.getPublicSSH() : expect.unreachable(file.state);
    };
    await forAll(60, kindOf, (kind, dice) =>
      expect(keyIn(pasted(dice, KEYS[kind]))).toEqual(keyIn(KEYS[kind])),
    );
  });

  it('is read once it is damaged, or is unusable for a reason that quotes none of it', async () => {
    const write = scratch();
    await forAll(200, kindOf, (kind, dice) => {
      const file = readKeyFile(write('key', damaged(dice, KEYS[kind])));
      if (file.state !== 'ready')
        expect(file).toEqual({
          state: 'unusable',
          reason: expect.stringMatching(/^is not an Ed25519[\w ,']+$/),
        });
    });
  });
});

describe('a file of certificates', () => {
  it('gives its whole one, among keys, notes and one that is cut short', () => {
    const { cert, key } = selfSigned('ca');
    const file = { path: '/ca.crt', namedBy: '' };
    const expected = certificateIn(cert, file);
    expect(expected).toHaveLength(1);
    return forAll(
      60,
      (dice) => dice.shuffled([cert, key, 'subject=CN = ca\n', `${cert.slice(0, dice.int(30, 400))}\n`]),
      (parts, dice) =>
        expect(certificateIn(parts.join('').replaceAll('\n', dice.pick(['\n', '\r\n'])), file)).toEqual(
          expected,
        ),
    );
  });
});
