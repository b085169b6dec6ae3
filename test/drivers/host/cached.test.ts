import { readFileSync, writeFileSync } from 'node:fs';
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
      look() { $1 kubelet; $1 crio; unit_program crio; unit_program kubelet; unit_files crio; unit_pid crio; }`,
  );
  expect((await remote.call(['look', 'cache_unit'])).stdout).toBe(
    '/opt/my bin/crio\n/opt/my bin/kubelet\n/a/crio\n/b/*\n\n',
  );
  expect(readFileSync(`${folder}/asked`, 'utf8').trim().split('\n')).toHaveLength(2);
});

it.each([
  ['port: 10248\n', '10248'],
  ['port: 1\nportal: 2\n  port: 3\nport :  "4" # why\r\n', '4'],
  ["port: '::1'\r\nother: 5", '::1'],
  ['port: 6\r', '6'],
  ['# port: 7\n', ''],
])("a kubelet's setting in %j is %j", async (content, expected) => {
  const { folder, remote } = await localNode();
  writeFileSync(`${folder}/config`, content);
  expect((await remote.call(['yaml_value', `${folder}/config`, 'port'])).stdout).toBe(`${expected}\n`);
});
