import { spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, it, onTestFinished } from 'vitest';

const ASKPASS = fileURLToPath(new URL('../../../src/drivers/ssh/system/askpass.sh', import.meta.url));

it.each([
  ['8.2p1', '', 'secret\n'],
  ['8.2p1', 'yes', ''],
  ['8.5p1', 'yes', 'secret\n'],
  ['10.0p2', 'yes', 'secret\n'],
])('gives the passphrase only where sshd cannot be asking: OpenSSH %s, "%s"', (version, step, answer) => {
  const folder = mkdtempSync(join(tmpdir(), 'belay-askpass-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  writeFileSync(join(folder, 'ssh'), `#!/bin/sh\necho OpenSSH_${version} >&2\n`, { mode: 0o755 });
  const env = { PATH: folder, BELAY_SSH_PASSPHRASE: 'secret', BELAY_SSH_SECOND_STEP: step };
  // It kills its parent, for which this shell stands in.
  const line = ['-c', '"$0" "$1"; :', ASKPASS, "Enter passphrase for key 'id': "];
  expect(spawnSync('/bin/sh', line, { env, encoding: 'utf8' }).stdout).toBe(answer);
});
