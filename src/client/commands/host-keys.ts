import { loadAccess } from '../../config/settings.ts';
import type { Finding } from '../../domain/findings/finding.ts';
import { count } from '../../domain/format.ts';
import { type HostKeyScan, routesOf, scanHostKeys, type UnknownKey } from '../../worker/host-keys.ts';
import { confirm } from '../confirm.ts';
import { EXIT } from '../exit.ts';
import type { AccessFlags, OutputFlags } from '../flags.ts';
import { findingLines } from '../render/findings.ts';
import { unknownKeyLines } from '../render/host-keys.ts';
import { Output, type Screen } from '../render/screen.ts';
import { warningLines } from '../render/warnings.ts';

export interface HostKeysFlags extends AccessFlags, OutputFlags {
  confirm?: string;
}

export async function run(flags: HostKeysFlags): Promise<number> {
  const output = new Output(flags);
  const { screen, progress } = output;
  const access = loadAccess(flags);
  const { routes, warnings } = await routesOf(access);
  progress.print(warningLines(warnings, progress.width));

  const added: UnknownKey[] = [];
  const blockers: Finding[] = [];
  const finish = (status: number, { unknown, digest }: HostKeyScan): number => {
    screen.print(findingLines(blockers, screen.width));
    output.result({ added, unknown, digest: unknown.length > 0 ? digest : undefined, blockers });
    return status;
  };

  // One pass for each level of jump hosts, since belay never logs in to a host whose key is unknown.
  for (let waiting = routes, confirmed = flags.confirm; ; confirmed = undefined) {
    progress.busy(`asking ${count(waiting.length, 'machine')} for host keys`);
    const scan = await scanHostKeys(access, waiting).finally(() => progress.erase());
    blockers.push(...scan.blockers);
    if (scan.unknown.length > 0) {
      screen.print(unknownKeyLines(scan, screen.width));
      const status = await reasonNotToAdd(scan, confirmed, screen);
      if (status !== undefined) return finish(status, scan);
      scan.add();
      added.push(...scan.unknown);
      screen.say(`Added ${count(scan.unknown.length, 'host key')}.`);
    }
    waiting = scan.unknown.length > 0 ? scan.behindUnknown : [];
    if (waiting.length > 0) continue;
    if (blockers.length === 0) screen.say("Every machine's host key is known.");
    return finish(blockers.length > 0 ? EXIT.blocked : EXIT.done, { ...scan, unknown: [] });
  }
}

async function reasonNotToAdd(
  { digest }: HostKeyScan,
  confirmed: string | undefined,
  screen: Screen,
): Promise<number | undefined> {
  if (confirmed === digest) return undefined;
  if (confirmed !== undefined) {
    screen.say('These keys do not match the value of --confirm, so none was added.');
    return EXIT.usage;
  }
  if (!process.stdin.isTTY) {
    screen.say(`To add exactly these keys, run this command again with --confirm ${digest}`);
    return EXIT.halted;
  }
  if (await confirm('Add these keys?')) return undefined;
  screen.say('These keys were not added.');
  return EXIT.failed;
}
