import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync, renameSync, rmSync, symlinkSync } from 'node:fs';
import { inspect } from 'node:util';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { stringify } from 'yaml';
import { readInventory } from '../../../src/config/inventory/index.ts';
import { Router } from '../../../src/config/ssh/router.ts';
import type { UnknownHostKey } from '../../../src/drivers/ssh/host-keys.ts';
import { formatPublicKey } from '../../../src/drivers/ssh/public-key.ts';
import { HAS_SSH, HAS_SSHD, SK_DUMMY, Sshd, USER } from './sshd.ts';
import { failureOf, NODE, type Run, runnerOf, TestNode, until } from './test-node.ts';

const PASSPHRASE = 'correct "horse" $x';

async function expectToRun(run: Run): Promise<void> {
  expect(await run(['cat'], { stdin: 'in' })).toEqual({ exitCode: 0, stdout: 'in', stderr: '' });
}

function routeBy(sshd: Sshd, ...lines: string[]) {
  const sshConfig = sshd.write('config', [`User ${USER}`, `Port ${sshd.port}`, ...lines].join('\n'));
  return new Router({ sshConfig }).routeTo(NODE);
}

function runnerBy(sshd: Sshd, ...lines: string[]): Run {
  return runnerOf(sshd.pool(), routeBy(sshd, ...lines));
}

function withoutSsh(sshd: Sshd): void {
  vi.stubEnv('PATH', sshd.path('nothing'));
}

describe.runIf(HAS_SSHD)('a user certificate', () => {
  it('beside the named key logs in, with no refusal first', async () => {
    const sshd = await Sshd.start();
    await expectToRun(sshd.runner());
    expect([sshd.connections, sshd.logins]).toEqual([1, ['ED25519-CERT']]);
  });

  it("may be a CertificateFile under the Node's name, with spaces and a % in its path", async () => {
    const sshd = await Sshd.start();
    renameSync(`${sshd.certifiedKey}-cert.pub`, sshd.path('my 100%h'));
    const lines = [`IdentityFile ${sshd.certifiedKey}`, `CertificateFile "${sshd.path('my 100%%h')}"`];
    await expectToRun(runnerBy(sshd, 'Host w1', ...lines));
  });

  it('may be only in the agent that IdentityAgent names, and then costs one refusal', async () => {
    const sshd = await Sshd.start();
    const route = routeBy(sshd, `IdentityAgent "${await sshd.startAgent([sshd.certifiedKey])}"`);
    const run = runnerOf(sshd.pool({}, { unusedConnectionMs: 20 }), route);
    await expectToRun(run);
    await until(() => sshd.sockets.size === 0);
    await expectToRun(run);
    expect([sshd.connections, sshd.logins]).toEqual([3, ['ED25519-CERT', 'ED25519-CERT']]);
  });

  it('may have a key with a passphrase', async () => {
    const sshd = await Sshd.start();
    const namedKey = sshd.newKey('locked', '-N', PASSPHRASE);
    sshd.certify(namedKey, USER);
    await expectToRun(sshd.runner({ namedKey, passphrase: PASSPHRASE }));
  });

  it('that has expired is named in the refusal, and counts as soon as it is renewed', async () => {
    const sshd = await Sshd.start();
    const certificate = sshd.certify(sshd.certifiedKey, USER, '-V', '-2d:-1d');
    const run = sshd.runner({}, { rememberRefusalMs: 0 });
    expect(await failureOf(run(['cat']))).toMatchObject({
      kind: 'denied',
      message: expect.stringContaining(certificate),
      details: { id: 'ssh-login-refused', remedy: expect.stringContaining('has not expired') },
    });
    sshd.certify(sshd.certifiedKey, USER);
    await expectToRun(run);
  });

  it('says that ssh is missing, which a key that sshd lists does not need', async () => {
    const sshd = await Sshd.start();
    withoutSsh(sshd);
    const error = await failureOf(sshd.runner()(['cat']));
    expect(error.details.seen?.join()).toContain('did not start: it is not installed');
    sshd.authorize(sshd.certifiedKey);
    await expectToRun(sshd.runner());
  });
});

describe.runIf(HAS_SSHD)('ssh2', () => {
  it('makes the login where it can, also past a certificate in the agent', async () => {
    const sshd = await Sshd.start('LogLevel DEBUG1');
    const agentSocket = await sshd.startAgent([sshd.certifiedKey, sshd.authorize(sshd.newKey('plain'))]);
    await expectToRun(sshd.runner({ namedKey: undefined, agentSocket }));
    expect([sshd.connections, sshd.logins]).toEqual([1, ['ED25519']]);
    expect(sshd.log).toContain('ssh2js');
  });

  it('gives way to ssh where it has no key exchange in common with sshd', async () => {
    const sshd = await Sshd.start('KexAlgorithms sntrup761x25519-sha512@openssh.com');
    const namedKey = sshd.authorize(sshd.newKey('plain'));
    await expectToRun(sshd.runner({ namedKey }));
    await sshd.pool().checkHostKey(sshd.route({ namedKey }));
  });
});

describe.runIf(HAS_SSHD && existsSync(SK_DUMMY))('a FIDO key', () => {
  const newFidoKey = (sshd: Sshd, ...flags: string[]) =>
    sshd.authorize(sshd.newKey('fido', '-t', 'ed25519-sk', '-w', SK_DUMMY, ...flags));

  it("logs in from its file, through the provider in the machine's own block of ssh_config", async () => {
    const sshd = await Sshd.start();
    const route = routeBy(sshd, 'Host w1', `SecurityKeyProvider ${SK_DUMMY}`);
    const namedKey = newFidoKey(sshd, '-N', PASSPHRASE);
    await expectToRun(runnerOf(sshd.pool({ passphrase: PASSPHRASE }), { ...route, namedKey }));
    expect([sshd.connections, sshd.logins]).toEqual([1, ['ED25519-SK']]);
  });

  it('logs in from the agent', async () => {
    const sshd = await Sshd.start();
    vi.stubEnv('SSH_AUTH_SOCK', await sshd.startAgent([newFidoKey(sshd)], '-S', SK_DUMMY));
    await expectToRun(runnerBy(sshd));
    expect(sshd.logins).toEqual(['ED25519-SK']);
  });

  it('serves one login at a time', async () => {
    const sshd = await Sshd.start();
    const route = { ...routeBy(sshd, `SecurityKeyProvider ${SK_DUMMY}`), namedKey: newFidoKey(sshd) };
    const pool = sshd.pool();
    const runs = ['a', 'b', 'c'].map((name) => expectToRun(runnerOf(pool, { ...route, name })));
    await until(() => sshd.connections > 0);
    expect(sshd.connections).toBeLessThan(3);
    await Promise.all(runs);
  });
});

describe.runIf(HAS_SSHD)('a host certificate', () => {
  async function startUnderAuthority(pattern = '*'): Promise<Sshd> {
    const sshd = await Sshd.start();
    sshd.write('known_hosts', `@cert-authority ${pattern} ${sshd.publicOf(sshd.authority)}`);
    return sshd;
  }
  const add = (sshd: Sshd, line: string) =>
    sshd.write('known_hosts', readFileSync(sshd.knownHostsFile, 'utf8') + line);

  it('vouches for the machine, and leaves known_hosts as it is', async () => {
    const sshd = await startUnderAuthority('127.0.0.*');
    const before = readFileSync(sshd.knownHostsFile, 'utf8');
    const namedKey = sshd.authorize(sshd.newKey('plain'));
    await expectToRun(sshd.runner({ namedKey }));
    expect(sshd.connections).toBe(1);
    await sshd.pool().checkHostKey(sshd.route({ namedKey }));
    expect([sshd.logins.length, readFileSync(sshd.knownHostsFile, 'utf8')]).toEqual([1, before]);
  });

  it("may carry the Node's name, unless known_hosts has another key for the address", async () => {
    const sshd = await startUnderAuthority();
    sshd.certify(sshd.hostKey, NODE.name, '-h');
    await expectToRun(sshd.runner());
    add(sshd, `[${NODE.address}]:${sshd.port} ${sshd.publicOf(sshd.newKey('old'))}`);
    expect((await failureOf(sshd.runner()(['cat']))).details.id).toBe('ssh-host-key-changed');
  });

  it('vouches for the new key of a machine that was reinstalled', async () => {
    const sshd = await startUnderAuthority();
    add(sshd, `[${NODE.address}]:${sshd.port} ${sshd.publicOf(sshd.newKey('old'))}`);
    await expectToRun(sshd.runner({ namedKey: sshd.authorize(sshd.newKey('plain')) }));
  });

  it.each<[string, (sshd: Sshd) => unknown, string]>([
    ['has expired', (sshd) => sshd.certify(sshd.hostKey, NODE.address, '-h', '-V', '-2d:-1d'), 'expired'],
    ['is for another machine', (sshd) => sshd.certify(sshd.hostKey, 'w2', '-h'), 'not a listed principal'],
    [
      'is from another authority',
      (sshd) => sshd.write('known_hosts', `@cert-authority * ${sshd.publicOf(sshd.newKey('other'))}`),
      'no certificate from the authority',
    ],
    [
      'is from an authority for other machines',
      (sshd) => sshd.write('known_hosts', `@cert-authority db* ${sshd.publicOf(sshd.authority)}`),
      'is not in',
    ],
    ['has a revoked key', (sshd) => add(sshd, `@revoked * ${sshd.publicOf(sshd.hostKey)}`), 'is revoked at'],
    [
      'has a revoked authority',
      (sshd) => add(sshd, `@revoked w1 ${sshd.publicOf(sshd.authority)}`),
      'revoked',
    ],
  ])('that %s is refused before any login', async (_, spoil, words) => {
    const sshd = await startUnderAuthority();
    spoil(sshd);
    const { kind, message, details } = await failureOf(sshd.runner()(['cat']));
    expect([kind, sshd.logins]).toEqual(['denied', []]);
    expect([message, details.seen].join()).toContain(words);
  });
});

describe.runIf(HAS_SSHD)("a host key, under the system's ssh,", () => {
  it('is refused when unknown or changed, whatever ssh_config allows', async () => {
    const sshd = await Sshd.start();
    const theirs = sshd.write('theirs', sshd.hostEntry);
    const route = routeBy(
      sshd,
      ...[
        `IdentityFile ${sshd.certifiedKey}`,
        'StrictHostKeyChecking no',
        'NoHostAuthenticationForLocalhost yes',
      ],
      ...[
        `UserKnownHostsFile ${theirs}`,
        `GlobalKnownHostsFile ${theirs}`,
        `KnownHostsCommand /bin/cat ${theirs}`,
      ],
    );
    const pool = sshd.pool({}, { rememberRefusalMs: 0 });
    const run = runnerOf(pool, route);

    sshd.write('known_hosts', `[${NODE.address}]:${sshd.port} ${sshd.publicOf(sshd.newKey('old'))}`);
    expect((await failureOf(run(['cat']))).details.id).toBe('ssh-host-key-changed');
    sshd.write('known_hosts', '');
    const { shown } = (await failureOf(run(['cat']))) as UnknownHostKey;
    expect(sshd.hostEntry).toContain(formatPublicKey(shown.key));
    expect(sshd.logins).toEqual([]);

    pool.hostKeys.add([shown]);
    await expectToRun(run);
  });

  it('may come from KnownHostsCommand', async () => {
    const sshd = await Sshd.start();
    const key = sshd.authorize(sshd.newKey('plain'));
    const route = routeBy(sshd, `IdentityFile ${key}`, `KnownHostsCommand /bin/cat ${sshd.knownHostsFile}`);
    await expectToRun(runnerOf(sshd.pool({ knownHostsFile: undefined }), route));
  });

  it('is refused if RevokedHostKeys lists it, or if there is no ssh to tell', async () => {
    const sshd = await Sshd.start();
    const revoke = (key: string) =>
      execFileSync('ssh-keygen', ['-q', '-k', '-f', sshd.path('krl'), `${key}.pub`]);
    const lines = [
      `IdentityFile ${sshd.authorize(sshd.newKey('plain'))}`,
      `RevokedHostKeys ${sshd.path('krl')}`,
    ];
    revoke(sshd.certifiedKey);
    await expectToRun(runnerBy(sshd, ...lines));
    revoke(sshd.hostKey);
    expect((await failureOf(runnerBy(sshd, ...lines)(['cat']))).details).toMatchObject({
      id: 'ssh-host-key-changed',
      seen: [expect.stringContaining('revoked by file')],
    });
    withoutSsh(sshd);
    expect((await failureOf(runnerBy(sshd, ...lines)(['cat']))).message).toMatch(
      /revokedhostkeys at .*:4 needs/,
    );
    expect(sshd.logins).toHaveLength(1);
  });
});

describe.runIf(HAS_SSHD)('ssh_config', () => {
  it('cannot make the master forward a port, run a command or stay behind', async () => {
    const sshd = await Sshd.start();
    const pool = sshd.pool();
    const route = routeBy(
      sshd,
      ...[`IdentityFile ${sshd.certifiedKey}`, 'UseKeychain yes', 'LogLevel QUIET', 'RequestTTY force'],
      ...[
        'ControlMaster auto',
        `ControlPath ${sshd.path('theirs')}`,
        'ControlPersist 1h',
        'RemoteCommand tmux',
      ],
      ...[`LocalForward ${sshd.path('forwarded')} 127.0.0.1:${sshd.port}`, 'PermitLocalCommand yes'],
      `LocalCommand touch ${sshd.path('ran')}`,
    );
    await expectToRun(runnerOf(pool, route));
    expect(['theirs', 'forwarded', 'ran'].filter((name) => existsSync(sshd.path(name)))).toEqual([]);
    pool.close();
    await until(() => sshd.sockets.size === 0);
  });

  it.runIf(process.platform === 'linux')('may bind to an interface', async () => {
    const sshd = await Sshd.start();
    const key = `IdentityFile ${sshd.authorize(sshd.newKey('plain'))}`;
    await expectToRun(runnerBy(sshd, key, 'BindInterface lo'));
    expect((await failureOf(runnerBy(sshd, key, 'BindInterface absent0')(['cat']))).kind).toBe('unreachable');
    expect(sshd.connections).toBe(1);
  });

  it("hands ssh no Node's address that a shell would read as more", async () => {
    const sshd = await Sshd.start();
    const proxy = { line: 'cat', folder: sshd.folder };
    const error = await failureOf(sshd.runner({ address: '$(reboot)', proxy })(['cat']));
    expect(error.message).toBe('"$(reboot)" is no host name or address, and is not given to ssh');
  });
});

describe.runIf(HAS_SSHD)("a key inside RKE1's cluster.yml", () => {
  async function routeFor(sshd: Sshd, node: object, cluster: object = {}) {
    const machine = { address: NODE.address, port: sshd.port, user: USER, ssh_key_path: '/absent' };
    const path = sshd.write(
      'cluster.yml',
      stringify({ nodes: [{ ...machine, role: ['etcd'], ...node }], ...cluster }),
    );
    return new Router({ sshConfig: 'none' }, await readInventory(path)).routeTo(NODE);
  }
  const taken = (path: string) => {
    const text = readFileSync(path, 'utf8');
    rmSync(path);
    return text;
  };

  it('beats ssh_key_path, for the bastion too, and shows in no route or refusal', async () => {
    const sshd = await Sshd.start();
    const ssh_key = taken(sshd.authorize(sshd.newKey('plain')));
    const bastion_host = { address: NODE.address, port: sshd.port, user: USER, ssh_key };
    const route = await routeFor(sshd, { ssh_key }, { bastion_host });
    withoutSsh(sshd);
    await expectToRun(runnerOf(sshd.pool(), route));
    expect(sshd.logins).toEqual(['ED25519', 'ED25519']);

    sshd.write('authorized_keys', '');
    const refusal = await failureOf(runnerOf(sshd.pool(), route)(['cat']));
    expect(refusal.message).toContain("offered the inventory's ssh_key");
    const shown = JSON.stringify(route) + inspect([route, refusal], { depth: null, showHidden: true });
    expect(shown).not.toContain(ssh_key.split('\n')[2]);
  });

  it.each([
    ['ed25519', 'ssh_cert', ''],
    ['ecdsa', 'ssh_cert_path', PASSPHRASE],
  ])('of type %s works with %s, and reaches no file', async (type, field, passphrase) => {
    const sshd = await Sshd.start();
    const key = sshd.newKey('inline', '-t', type, '-N', passphrase);
    const certificate = sshd.certify(key, USER);
    const ssh_key = taken(key);
    const route = await routeFor(sshd, {
      ssh_key,
      [field]: field === 'ssh_cert' ? taken(certificate) : certificate,
    });
    vi.stubEnv('TMPDIR', sshd.path('t'));
    sshd.write('t/kept', '');
    await expectToRun(runnerOf(sshd.pool({ passphrase: passphrase || undefined }), route));

    const files = readdirSync(sshd.path('t'), { recursive: true, withFileTypes: true }).filter((each) =>
      each.isFile(),
    );
    const written = files.map(({ parentPath, name }) => readFileSync(`${parentPath}/${name}`, 'utf8')).join();
    expect(written).toContain(sshd.publicOf(key).split(' ')[1]);
    expect(written).not.toContain('PRIVATE KEY');
  });

  it('that is none is refused by its line', async () => {
    const sshd = await Sshd.start();
    const route = await routeFor(sshd, { ssh_key: 'hunter2' });
    const { kind, message } = await failureOf(() => sshd.pool().shell(route));
    expect([kind, message]).toEqual([
      'bad-input',
      expect.stringMatching(/^the SSH key at \S+cluster.yml:8 is not an Ed25519/),
    ]);
  });
});

describe.runIf(HAS_SSH)('a second step after the key', () => {
  it('is waited for where it needs no answer, as for an approval on a phone', async () => {
    const node = await TestNode.start();
    node.secondStep = [];
    await expectToRun(node.runner({ agentSocket: '' }));
  });

  it('gets no answer where it asks for one', async () => {
    const node = await TestNode.start();
    node.secondStep = ['Password: '];
    const error = await failureOf(node.runner({ agentSocket: '', passphrase: PASSPHRASE })(['cat']));
    expect(error).toMatchObject({ kind: 'denied', message: expect.stringMatching(/ssh asks ".*Password:"/) });
    expect(node.answers).toEqual([]);
  });
});

describe.runIf(HAS_SSHD)('a slow login', () => {
  /** Lets the clock run on while the script holds up the connection, then lets the script go. */
  async function afterHoldUp<T>(sshd: Sshd, ms: number, start: () => Promise<T>): Promise<T> {
    vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
    onTestFinished(() => void vi.useRealTimers());
    const outcome = start();
    await new Promise<void>((resolve) => {
      const poll = setInterval(() => existsSync(sshd.path('held')) && resolve(clearInterval(poll)), 10);
    });
    vi.advanceTimersByTime(ms);
    sshd.write('go', '');
    return outcome;
  }
  const holdUp = (sshd: Sshd) =>
    sshd.write(
      'hold',
      `#!/bin/sh\ncd ${sshd.folder}; touch held\nwhile [ -e held ] && [ ! -e go ]; do sleep 0.05; done\n"$@"\n`,
    );
  const slowDirectory = (sshd: Sshd, key: string) => [
    `AuthorizedKeysCommand /bin/sh ${holdUp(sshd)} cat ${key}.pub`,
    `AuthorizedKeysCommandUser ${USER}`,
  ];

  it('may take 100 s at sshd', async () => {
    const sshd = await Sshd.start();
    const namedKey = sshd.newKey('plain');
    sshd.settings = slowDirectory(sshd, namedKey);
    await afterHoldUp(sshd, 100_000, () => expectToRun(sshd.runner({ namedKey })));
  });

  it('may take 100 s in its ProxyCommand', async () => {
    const sshd = await Sshd.start();
    symlinkSync(process.execPath, sshd.path('node'));
    const relay = `process.stdin.pipe(require('net').connect(${sshd.port}, '127.0.0.1')).pipe(process.stdout)`;
    const proxy = { line: `${holdUp(sshd)} ./node -e "${relay}"`, folder: sshd.folder };
    await afterHoldUp(sshd, 100_000, () => expectToRun(sshd.runner({ proxy })));
  });

  it("ends at its deadline, under the system's ssh too", async () => {
    const sshd = await Sshd.start();
    const namedKey = sshd.newKey('plain');
    sshd.settings = slowDirectory(sshd, namedKey);
    sshd.write('known_hosts', `@cert-authority * ${sshd.publicOf(sshd.authority)}`);
    const error = await afterHoldUp(sshd, 120_000, () => failureOf(sshd.runner({ namedKey })(['cat'])));
    expect(error).toMatchObject({
      kind: 'unreachable',
      message: expect.stringContaining('no login in 120 s'),
    });
  });
});
