// npm run test:accounts, as root. The owner runs `belay demo`, and another real account tries its server.
import { execFile, execFileSync, spawn } from 'node:child_process';
import { chmodSync, mkdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, expect, it, onTestFinished, vi } from 'vitest';
import { ORDINARY, STRANGER, as, installForAll } from '../../support/accounts.ts';
import { LONG_POLL, StateFolder } from '../state-folder.ts';
import { NO_NAMESPACES, innerAddressOf } from './owner.ts';

const install = await installForAll();
afterAll(() => rmSync(install.folder, { recursive: true }));

function run(account: string, argv: string[], variables = {}) {
  const [program, ...args] = [...as(account), ...argv];
  const options = { cwd: '/', env: { PATH: '/usr/bin:/bin', HOME: '/nonexistent', ...variables } };
  return new Promise<{ ok: boolean; output: string }>((resolve) =>
    execFile(program, args, options, (error, stdout, stderr) =>
      resolve({ ok: !error, output: stdout + stderr }),
    ),
  );
}

const temporalAt = (address: string, ...args: string[]) =>
  run(STRANGER, [install.temporal, ...args, '--address', address, '--command-timeout=10s']);

/** The status of the answer, or 000 for none. */
async function httpStatus(url: string, ...flags: string[]) {
  const curl = ['curl', '--silent', '--insecure', '--max-time', '10', '--output', '/dev/null'];
  return (await run(STRANGER, [...curl, '--write-out', '%{http_code}', ...flags, url])).output;
}

/** The loopback ports that the process listens on, in its own network. */
function portsOf(pid: number, ...enter: string[]) {
  const [program, ...args] = [
    ...enter,
    'ss',
    '--no-header',
    '--listening',
    '--tcp',
    '--numeric',
    '--processes',
  ];
  const lines = execFileSync(program, args, { encoding: 'utf8' }).split('\n');
  return lines.filter((line) => line.includes(`pid=${pid},`)).map((line) => line.split(/\s+/)[3]);
}

async function pausedDemo(owner: string, hasNamespaces: boolean) {
  const folder = new StateFolder();
  chmodSync(folder.scratch, 0o755);
  if (!hasNamespaces) chmodSync(folder.write('unshare', NO_NAMESPACES), 0o755);
  mkdirSync(folder.home, { mode: 0o755 });
  execFileSync('chown', [owner, folder.home]);
  const env = {
    PATH: `${folder.scratch}:/usr/bin:/bin`,
    HOME: folder.home,
    BELAY_HOME: folder.home,
    BELAY_TEMPORAL_CLI: install.temporal,
  };
  const [program, ...args] = [
    ...as(owner),
    install.node,
    install.main,
    'demo',
    '--faults=none',
    '--nodes=20',
  ];
  const demo = spawn(program, args, { cwd: '/', env, stdio: 'ignore' });
  onTestFinished(() => void demo.kill('SIGKILL'));

  const belay = (...words: string[]) => run(owner, [install.node, install.main, ...words], env);
  const status = async () => JSON.parse((await belay('status', '-o', 'json')).output);
  const login = join(folder.home, 'temporal/login.toml');
  const ownTemporal = (...words: string[]) =>
    run(owner, [install.temporal, ...words, '--config-file', login], env);
  const { id } = await vi.waitFor(async () => {
    const upgrade = await status();
    expect(upgrade.state).toBe('running');
    return upgrade;
  }, LONG_POLL);
  expect(await ownTemporal('workflow', 'signal', '-w', id, '--name', 'pause')).toMatchObject({ ok: true });
  await expect.poll(async () => (await status()).state, LONG_POLL).toBe('paused');
  return { folder, server: folder.server(), id, belay, status, ownTemporal, login };
}

it.each(['root', ORDINARY])("no port of %s's server answers another account", async (owner) => {
  const { folder, server, id, status, ownTemporal, login } = await pausedDemo(owner, true);
  expect((await ownTemporal('workflow', 'show', '-w', id, '--detailed')).output).toContain('startedBy');

  const inner = portsOf(server.pid, 'nsenter', `--net=/proc/${server.pid}/ns/net`);
  expect(inner).toHaveLength(7);
  expect(portsOf(server.pid)).toEqual([]);
  for (const address of inner) {
    const connect = await run(STRANGER, ['bash', '-c', `: </dev/tcp/${address.replace(':', '/')}`]);
    expect(connect.output).toContain('Connection refused');
  }

  expect(portsOf(server.proxy.pid).sort()).toEqual([server.address, new URL(server.ui).host].sort());
  for (const tls of [[], ['--tls', '--tls-disable-host-verification']])
    expect(await temporalAt(server.address, 'workflow', 'list', ...tls)).toMatchObject({ ok: false });
  expect(await httpStatus(`https://${server.address}`)).toBe('000');
  const workflows = `${server.ui}/api/v1/namespaces/default/workflows`;
  expect([
    await httpStatus(server.ui),
    await httpStatus(workflows),
    await httpStatus(workflows, '--header', 'Origin: http://elsewhere.example'),
    await httpStatus(workflows, '--header', 'Host: elsewhere.example'),
  ]).toEqual(['401', '401', '403', '403']);

  // As from a log that others can read.
  const { webUi } = await status();
  expect(await httpStatus(webUi)).toBe('401');
  expect(
    await httpStatus(webUi.replace('127.0.0.1', '[::ffff:127.0.0.1]'), '-H', 'Host: localhost'),
  ).not.toBe('200');
  expect((await run(owner, ['curl', '--silent', webUi])).output).toContain('belayToken');

  for (const path of [
    login,
    ...['keys.json', 'temporal.db'].map((name) => join(folder.home, 'temporal', name)),
  ])
    expect((await run(STRANGER, ['cat', path])).output).toContain('Permission denied');
});

it('with no namespace, another account reads no payload, steers nothing, and can only stop the upgrade', async () => {
  const { server, id, belay, status, ownTemporal } = await pausedDemo(ORDINARY, false);
  expect(server.isolated).toBe(false);
  const stranger = (...args: string[]) => temporalAt(innerAddressOf(server), 'workflow', ...args);

  const own = JSON.parse((await ownTemporal('workflow', 'show', '-w', id, '-o', 'json')).output);
  const { input, taskQueue } = own.events[0].workflowExecutionStartedEventAttributes;
  const seen = (await stranger('show', '-w', id, '-o', 'json')).output;
  expect(seen).toContain(taskQueue.name);
  const payloads = [...seen.matchAll(/"data": ?"([^"]*)"/g)].map(([, data]) => atob(data));
  expect(payloads.length).toBeGreaterThan(5);
  expect(payloads.filter((payload) => /"\w{4,}":/.test(payload))).toEqual([]);

  const { done } = await status();
  const request = atob(input.payloads[0].data);
  const start = ['start', '-w', 'forged', '--type=clusterUpgrade', '-t', taskQueue.name, '--input', request];
  for (const forgery of [['signal', '-w', id, '--name', 'resume'], ['cancel', '-w', id], start])
    expect(await stranger(...forgery)).toMatchObject({ ok: true });
  await expect
    .poll(async () => (await stranger('show', '-w', 'forged')).output, LONG_POLL)
    .toContain('Terminated');
  expect((await stranger('show', '-w', 'forged')).output).not.toContain('WorkflowTaskCompleted');
  // Its receipt shows that the worker has seen all that came before it.
  expect(await belay('set', 'max-unavailable', '2')).toMatchObject({ ok: true });
  expect(await status()).toMatchObject({ state: 'paused', done, maxUnavailable: 2 });

  await stranger('terminate', '-w', id);
  await expect.poll(async () => (await status()).state, LONG_POLL).toBe('failed');
});
