import { readFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { localNode } from './local-node.ts';

it('a look asks systemd once for each unit, and keeps their properties apart', async () => {
  const { folder, remote } = await localNode(
    (folder) => `systemctl() {
        echo asked >>${folder}/asked
        for unit; do :; done
        printf '%s\\n' MainPID=0 "ExecStart={ path=/opt/my bin/$unit ; argv[]=$unit * %s ; }" \\
          "EnvironmentFiles=/a/$unit (ignore_errors=yes)" 'EnvironmentFiles=/b/* (ignore_errors=no)'
      }
      look() { note_unit kubelet; note_unit crio; unit_program crio; unit_program kubelet; unit_files crio; unit_pid crio; }`,
  );
  expect((await remote.call(['look'])).stdout).toBe(
    '/opt/my bin/crio\n/opt/my bin/kubelet\n/a/crio\n/b/*\n\n',
  );
  expect(readFileSync(`${folder}/asked`, 'utf8').trim().split('\n')).toHaveLength(2);
});
