/** Asks the Ansible on PATH for what belay cannot read or evaluate. Nothing here connects to a host. */
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

import { type Outcome, runQuietly } from '../../../files/run.ts';
import { type Place, refuse } from '../flaw.ts';
import type { Replaced } from '../hosts.ts';
import { LIMITS } from '../limits.ts';
import { parseJsonObject } from '../parse.ts';
import { Tree } from '../tree.ts';
import { type FolderRules, ignoredByAnsible } from './folders.ts';

export interface Sources extends FolderRules {
  paths: string[];
  /** Ansible looks for ansible.cfg here, which may name the vault's password. */
  workingFolder: string;
  replaced?: Replaced;
}

/** A file that only Ansible can read. */
export class NeedsAnsible extends Error {
  constructor(
    readonly place: Place,
    message: string,
  ) {
    super(message);
  }
}

/** Why Ansible gave no answer. `cause` completes a sentence that starts with "Ansible". */
interface NoAnswer {
  cause: string;
  remedy: string;
}

/** These override ansible.cfg, so that no value goes to a log, a callback or a cache, and none comes from a cache. */
const SETTINGS = {
  ANSIBLE_LOG_PATH: '/dev/null',
  ANSIBLE_LOAD_CALLBACK_PLUGINS: 'false',
  ANSIBLE_CACHE_PLUGIN: 'memory',
  ANSIBLE_STRATEGY: 'linear',
  ANSIBLE_ASK_PASS: 'false',
  ANSIBLE_ASK_VAULT_PASS: 'false',
  ANSIBLE_BECOME_ASK_PASS: 'false',
  ANSIBLE_NO_LOG: 'false',
  ANSIBLE_INVENTORY_EXPORT: 'false',
  ANSIBLE_ERROR_ON_UNDEFINED_VARS: 'true',
  // By default Ansible goes on without the hosts of a file that it cannot parse.
  ANSIBLE_INVENTORY_ANY_UNPARSED_IS_FAILED: 'true',
};

/** Marks an unset variable. Null will not do: from 2.19, Ansible gives null for a template that prints nothing. */
const UNSET = '__belay_unset__';

/** What `ansible-inventory --list` prints. It has applied group_vars and host_vars, but evaluates no template. */
export async function listWithAnsible(sources: Sources, { place, message }: NeedsAnsible): Promise<Tree> {
  const outcome = await ask('ansible-inventory', () => ['--list'], sources, LIMITS.programTimeoutMs);
  const listing =
    outcome.failure === undefined ? parseJsonObject(outcome.stdout, 'ansible-inventory') : undefined;
  if (listing) return new Tree(listing, (keys) => `ansible-inventory --list: ${keys.map(String).join('.')}`);
  const { cause, remedy } = noAnswer(outcome, 'ansible-inventory -i FILE --list');
  return refuse(place, `${message}, and Ansible ${cause}`, remedy);
}

interface Evaluated {
  /** Undefined if Ansible returned no value. */
  valueOf: (host: string, name: string) => unknown;
  whyNot: (name: string) => NoAnswer;
}

/** The module `debug` runs inside Ansible's own process, with each host's variables as a play would have them. */
export async function evaluateWithAnsible(
  sources: Sources,
  hosts: string[],
  names: string[],
  timeoutMs = LIMITS.programTimeoutMs + hosts.length * LIMITS.ansibleMsPerHost,
): Promise<Evaluated> {
  const fields = names.map((name) => `'${name}': ${name} | default('${UNSET}')`).join(', ');
  // In base64 between marks, so that the format of Ansible's output does not matter.
  const msg = `<belay>{{ [inventory_hostname, { ${fields} }] | to_json | b64encode }}</belay>`;
  let playbookFolder = '';
  const wordsFor = (scratch: string): string[] => {
    playbookFolder = scratch;
    writeFileSync(join(scratch, 'hosts'), hosts.join('\n'));
    return [
      ...['all', '--limit', `@${join(scratch, 'hosts')}`],
      // Force ssh, since Ansible opens some other connection types even for `debug`.
      ...['--extra-vars', 'ansible_connection=ssh'],
      ...['--module-name', 'ansible.builtin.debug', '--args', `msg="${msg}"`],
    ];
  };
  const outcome = await ask('ansible', wordsFor, sources, timeoutMs);

  const answers = new Map(
    [...outcome.stdout.matchAll(/"<belay>([\w+/=]+)<\/belay>"/g)].map(
      ([, base64 = '']) =>
        JSON.parse(Buffer.from(base64, 'base64').toString()) as [string, Record<string, unknown>],
    ),
  );
  return {
    valueOf(host, name) {
      const value = answers.get(host)?.[name];
      // A value that uses playbook_dir counts as unset too, since belay runs no playbook.
      const isNoValue = [UNSET, playbookFolder, '__omit_place_holder__'].some((mark) =>
        JSON.stringify([value]).includes(mark),
      );
      return isNoValue ? undefined : value;
    },
    whyNot: (name) => noAnswer(outcome, `ansible -i FILE all -m debug -a var=${name}`),
  };
}

async function ask(
  program: string,
  wordsFor: (scratch: string) => string[],
  sources: Sources,
  timeoutMs: number,
): Promise<Outcome> {
  const scratch = mkdtempSync(join(tmpdir(), 'belay-ansible-'));
  try {
    // With an empty playbook folder, Ansible reads no group_vars from the working folder.
    const words = [...sources.paths.flatMap((path) => ['-i', path]), '--playbook-dir', scratch];
    return await runQuietly(program, [...words, ...wordsFor(scratch)], {
      folder: sources.workingFolder,
      timeoutMs,
      maxMiB: LIMITS.ansibleOutputMiB,
      env: { ...process.env, ...SETTINGS, ...ignoredByAnsible(sources), ANSIBLE_LOCAL_TEMP: scratch },
      detached: true,
    });
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}

function noAnswer({ stdout, stderr, failure, isMissing }: Outcome, command: string): NoAnswer {
  if (isMissing) return { cause: 'is not installed', remedy: 'Install ansible-core, so that it is on PATH.' };
  const said = `${stdout} ${stderr}`.replace(/\s+/g, ' ');
  if (/no vault secrets|decryption failed|undecryptable/i.test(said)) {
    return {
      cause: 'has no password that opens the vault',
      remedy:
        "Name the password's file in ANSIBLE_VAULT_PASSWORD_FILE, or as vault_password_file in ansible.cfg.",
    };
  }
  const isUnparsed = /completely failed to parse/i.test(said);
  return {
    cause: isUnparsed ? 'cannot parse every file and folder of the inventory' : (failure ?? 'gave no value'),
    remedy: `Run \`${command}\` yourself to see what it says.`,
  };
}
