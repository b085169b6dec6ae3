// No container engine is needed: this reads docker-compose.yml, and runs its proxy before a dev server.
import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import getPort from 'get-port';
import { expect, it, onTestFinished, vi } from 'vitest';
import { parse } from 'yaml';
import { builtPath } from '../../../src/worker/built.ts';
import { devServerArguments } from '../../../src/worker/temporal/dev-server.ts';
import { findTemporalProgram } from '../../../src/worker/temporal/program.ts';
import { StateFolder } from '../state-folder.ts';
import { ownersUpgrade } from './owner.ts';

const read = (path: string) => parse(readFileSync(path, 'utf8'), { merge: true });

it('only the proxy listens beyond loopback, and only its ports are published', () => {
  const { network, postgres, temporal, ui, proxy, worker, ...jobs } = read('docker-compose.yml').services;
  const inside = [postgres, temporal, ui, proxy, ...Object.values(jobs)];
  expect(inside.filter((each) => each.network_mode !== 'service:network' || each.ports)).toEqual([]);
  expect([network.ports, worker.ports, worker.network_mode]).toEqual([
    ['127.0.0.1:7233:7443', '127.0.0.1:8233:8233'],
    undefined,
    undefined,
  ]);
  expect(postgres.command).toContain('listen_addresses=127.0.0.1');
  expect(temporal.environment.BIND_ON_IP).toBe('127.0.0.1');
  expect(read(`.${ui.environment.TEMPORAL_ROOT}/${ui.environment.TEMPORAL_CONFIG_DIR}/base.yaml`).host).toBe(
    '127.0.0.1',
  );
});

it('the proxy makes its login at the first start, keeps it, and admits nobody without it', async () => {
  const { scratch } = new StateFolder();
  const [serverPort, serverUiPort] = [await getPort(), await getPort()];
  const program = await findTemporalProgram();
  const server = spawn(program, devServerArguments({ port: serverPort, uiPort: serverUiPort }));
  onTestFinished(() => void server.kill('SIGKILL'));
  await once(server.stdout, 'data');
  const [port, uiPort] = [await getPort(), await getPort()];
  const address = `127.0.0.1:${port}`;
  const start = async (firstWords = 'listens') => {
    const child = spawn(process.execPath, [
      builtPath('worker/proxy/compose-main.js'),
      ...[
        `--folder=${scratch}`,
        `--server=127.0.0.1:${serverPort}`,
        `--server-ui=http://127.0.0.1:${serverUiPort}`,
      ],
      ...[`--port=${port}`, `--ui-port=${uiPort}`, `--published=${address}`],
    ]);
    onTestFinished(() => void child.kill());
    expect(String(await once(child.stderr, 'data'))).toContain(firstWords);
    return child;
  };
  const login = join(scratch, 'login.toml');
  const first = await start();
  const made = readFileSync(login, 'utf8');
  expect(statSync(login).mode & 0o777).toBe(0o600);
  first.kill();
  await once(first, 'exit');
  const second = await start();
  expect(readFileSync(login, 'utf8')).toBe(made);

  vi.stubEnv('TEMPORAL_CONFIG_FILE', login);
  vi.stubEnv('BELAY_TEMPORAL_UI', `http://127.0.0.1:${uiPort}`);
  const owner = await ownersUpgrade();
  await owner.serve();
  await owner.reaches('done');
  const link = owner.temporal.service.uiUrl(owner.id);
  expect([(await fetch(link.split('?')[0])).status, (await fetch(link)).status]).toEqual([401, 200]);

  const show = (...flags: string[]) =>
    promisify(execFile)(program, ['workflow', 'show', '-w', owner.id, ...flags]);
  expect((await show()).stdout).toContain('"state":"done"');
  await expect(show('--disable-config-file', '--address', address)).rejects.toThrow('failed reaching server');

  await owner.stopWorker();
  second.kill();
  await once(second, 'exit');
  rmSync(join(scratch, 'keys.json'));
  await start('put keys.json back');
});
