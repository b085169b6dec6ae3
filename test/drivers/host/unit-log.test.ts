import { expect, it } from 'vitest';
import { localNode } from './local-node.ts';

it.each([
  ["the program's own lines", 'echo unknown flag', 'unknown flag'],
  ["systemd's lines if the program never ran", ':', 'Control process exited'],
])("a unit's log is %s", async (_, own, expected) => {
  const { remote } = await localNode(
    () => `systemctl() { echo a1; }
      journalctl() {
        for match; do :; done
        case $match in
        _SYSTEMD_INVOCATION_ID=a1) ${own} ;;
        INVOCATION_ID=a1) echo Control process exited ;;
        esac
      }`,
  );
  expect((await remote.call(['unit_log', 'kubelet'])).stdout).toBe(`line=${expected}\n`);
});
