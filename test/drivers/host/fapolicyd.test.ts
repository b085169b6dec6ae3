// The daemon acts on a whole kernel, so here a stand-in loads the files. vm.lab.ts has the real one.
import { createHash } from 'node:crypto';
import {
  mkdirSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { execFileSync } from 'node:child_process';
import { dirname, join } from 'node:path';
import { expect, it } from 'vitest';
import { localNode } from './local-node.ts';

const entry = (path, content) =>
  `${path} ${content.length} ${createHash('sha256').update(content).digest('hex')}`;

async function guardedNode({ trust = 'rpmdb,file', isRunning = true } = {}) {
  const node = await localNode(
    (folder) => `
      FAPOLICYD=${folder}/etc FAPOLICYD_PIPE=${folder}/pipe UNLOADED_TRUST=${folder}/unloaded PATH=${folder}/tools:$PATH
      staged_path() { echo ${folder}/staged/$1; }
      systemctl() { [ "$1" != start ] || cp ${folder}/database ${folder}/at-start; }`,
  );
  const folder = realpathSync(node.folder);
  const write = (path, content, mode = 0o755) => {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), content, { mode });
    return join(folder, path);
  };
  write('etc/fapolicyd.conf', `permissive = 0\ntrust = ${trust}\n`);
  write('etc/fapolicyd.trust', '# The site\n', 0o640);
  mkdirSync(join(folder, 'etc/trust.d'));
  write('database', '');
  // Like the real one, it has not loaded anything yet when --update returns.
  write(
    'tools/fapolicyd-cli',
    `#!/bin/sh
    cd ${folder}
    case $1 in
    --update) cat etc/fapolicyd.trust etc/trust.d/* 2>/dev/null | grep ^/ >loading; echo >>reloads ;;
    --dump-db) sed 's/^/filedb /' database; cp loading database ;;
    esac`,
  );
  if (isRunning) execFileSync('mkfifo', [join(folder, 'pipe')]);
  return {
    folder,
    write,
    call: (...argv: [string, ...string[]]) => node.remote.call(argv),
    read: (path) => readFileSync(join(folder, path), 'utf8'),
    lists: () => readdirSync(join(folder, 'etc/trust.d')),
  };
}

it('a staged program can run once it is accepted, and is trusted no longer than it is there', async () => {
  const { folder, write, call, read, lists } = await guardedNode();
  const upload = write('staged/upload', 'new', 0o600);
  await call('accept_upload', 'kubelet', upload, entry('', 'new').split(' ')[2]);
  expect(read('database')).toBe(`${entry(`${folder}/staged/kubelet`, 'new')}\n`);

  await call('in_scratch', `${folder}/staged`, 'close_scratch');
  expect(lists()).toEqual([]);
  expect(read('loading')).toBe('');
});

it("the site's entry follows its program there and back, and no other is touched", async () => {
  const { folder, write, call, read, lists } = await guardedNode();
  const [path, shim] = [write('my bin/containerd', 'old'), write('my bin/containerd-shim', 'tampered')];
  const before = `# The site\n${entry(path, 'old')}\n${entry(shim, 'shim')}\n`;
  write('etc/fapolicyd.trust', before);
  symlinkSync('my bin', join(folder, 'link'));

  await call('replace_file', write('new', 'newer'), `${folder}/link/containerd`);
  expect(read('etc/fapolicyd.trust')).toBe(before.replace(entry(path, 'old'), entry(path, 'newer')));
  await call('replace_file', write('snapshot', 'old'), path);
  expect(read('etc/fapolicyd.trust')).toBe(before);
  expect(statSync(join(folder, 'etc/fapolicyd.trust')).mode & 0o777).toBe(0o640);
  expect(lists()).toEqual([]);
});

it('a service starts only after one reload has brought in all its programs', async () => {
  const { folder, write, call, read } = await guardedNode();
  await call('replace_file', write('a', 'daemon'), `${folder}/bin/containerd`);
  await call('replace_file', write('b', 'shim'), `${folder}/bin/shim`);
  await call('replace_file', write('c', 'settings', 0o644), `${folder}/bin/config.toml`);
  await call('unit_start', 'containerd');
  expect(read('at-start').trim().split('\n')).toEqual([
    entry(`${folder}/bin/containerd`, 'daemon'),
    entry(`${folder}/bin/shim`, 'shim'),
  ]);
  expect(read('reloads')).toBe('\n');
});

it('a rollback leaves nothing trusted that was not', async () => {
  const { folder, write, call, read, lists } = await guardedNode({ isRunning: false });
  const [runc, crun] = [write('bin/runc', 'old'), `${folder}/bin/crun`];
  write('journal/runtime/changes', '');
  const inSwap = (...words) => call('eval', `BACKUP=${folder}/journal;`, ...words);
  await inSwap('change_file', write('a', 'newer'), runc);
  await inSwap('change_file', write('b', 'crun'), crun);
  expect(read('etc/trust.d/belay-installed').match(/^\/.*/gm)).toEqual([
    entry(runc, 'newer'),
    entry(crun, 'crun'),
  ]);

  await inSwap('undo_changes');
  expect(lists()).toEqual([]);
});

it('an entry that a crash left ahead of its file is put right', async () => {
  const { write, call, read } = await guardedNode();
  const path = write('bin/kubelet', 'old');
  write('etc/fapolicyd.trust', `${entry(path, 'newer')}\n`);
  await call('replace_file', write('snapshot', 'old'), path);
  expect(read('etc/fapolicyd.trust')).toBe(`${entry(path, 'old')}\n`);
});

it('a daemon that does not load its files is an error that names it', async () => {
  const { write, call } = await guardedNode();
  write('tools/fapolicyd-cli', '#!/bin/sh\n');
  await expect(
    call('eval', 'TRUST_SECONDS=0;', 'trust_staged', write('staged/runc', 'new')),
  ).rejects.toMatchObject({
    details: { seen: [expect.stringContaining('fapolicyd has not loaded its trust files')] },
  });
});

it('a daemon that reads no trust file is reported, and gets none', async () => {
  const { folder, write, call, lists } = await guardedNode({ trust: 'debdb' });
  await call('trust_staged', write('staged/runc', 'new'));
  expect(lists()).toEqual([]);
  expect((await call('inspect_fapolicyd')).stdout).toBe('fapolicydReadsFiles=no\n');
  rmSync(join(folder, 'pipe'));
  expect((await call('inspect_fapolicyd')).stdout).toBe('');
});
