/** Reads how to log in to each host from its variables, with templates and vault values evaluated. */
import { basename } from 'node:path';

import { Flaw } from '../flaw.ts';
import type { Access, Deferred } from '../inventory.ts';
import {
  isTemplate,
  isVault,
  readAddress,
  readPath,
  readPort,
  readText,
  readUser,
  textOf,
  unsafe,
  type Variable,
} from '../values.ts';
import type { Host } from './graph.ts';
import { evaluateWithAnsible, type Sources } from './installed.ts';
import { evaluate, type VariablesOf } from './template.ts';
import { lookUp, type Meaning, SPELLINGS } from './variables.ts';

type Values = Partial<Record<Meaning, Deferred<Variable>>>;

const MEANINGS = Object.keys(SPELLINGS) as Meaning[];
/** If one of these came out empty, belay would use a default that the inventory does not mean. */
const NEVER_EMPTY: Meaning[] = ['address', 'port', 'user', 'keyFile'];

export async function loginsOf(
  hosts: Host[],
  variablesOf: VariablesOf,
  sources: Sources,
): Promise<Map<Host, Access>> {
  const open: { host: string; variable: Variable; meaning: Meaning; values: Values }[] = [];
  const all = hosts.map((host): [Host, Values] => {
    const variables = variablesOf(host.name);
    const values: Values = {};
    for (const meaning of MEANINGS) {
      const variable = variables && lookUp(variables, meaning);
      if (!variable) continue;
      values[meaning] = ownValueOf(variable, meaning, host.name, variablesOf);
      if (!values[meaning]) open.push({ host: host.name, variable, meaning, values });
    }
    return [host, values];
  });

  if (open.length > 0) {
    const names = [...new Set(open.map(({ variable }) => variable.name))];
    const ansible = await evaluateWithAnsible(sources, [...new Set(open.map(({ host }) => host))], names);
    const failures = new Map(names.map((name) => [name, ansible.whyNot(name)]));
    for (const { host, variable, meaning, values } of open) {
      const value = ansible.valueOf(host, variable.name);
      const { cause = '', remedy = '' } = failures.get(variable.name) ?? {};
      const kind = isVault(variable.value) ? 'a vault value' : 'a Jinja expression';
      values[meaning] =
        value === undefined
          ? flawIn(
              variable,
              `is ${kind} that only Ansible can evaluate, and Ansible ${cause}`,
              `${remedy} ${OVERRIDE}`,
            )
          : withResult(variable, meaning, value);
    }
  }
  return new Map(all.map(([host, values]) => [host, accessOf(host, values)]));
}

const OVERRIDE = 'Or write the plain value, there or in host_vars/HOST.yml.';

/** Undefined if only Ansible can evaluate it. */
function ownValueOf(
  variable: Variable,
  meaning: Meaning,
  host: string,
  variablesOf: VariablesOf,
): Deferred<Variable> | undefined {
  const { value } = variable;
  if (isVault(value)) return undefined;
  if (typeof value !== 'string' || !isTemplate(value)) {
    // Ansible takes an empty user or key for none, but cannot connect to an empty address or port.
    const isBlank = textOf(value)?.trim() === '' && (meaning === 'address' || meaning === 'port');
    return isBlank ? flawIn(variable, 'is empty', 'Give it a value, or remove it.') : variable;
  }
  const result = evaluate(value, host, variablesOf);
  if (result === 'needs Ansible') return undefined;
  if ('text' in result) return withResult(variable, meaning, result.text);
  const remedy = `Set it in the inventory: belay reads no playbook. ${OVERRIDE}`;
  return flawIn(variable, `uses the variable ${result.unset}, which is not set for ${host}`, remedy);
}

function withResult(variable: Variable, meaning: Meaning, value: unknown): Deferred<Variable> {
  const text = textOf(value);
  if (text?.trim() === '' && NEVER_EMPTY.includes(meaning)) {
    return flawIn(variable, 'comes out empty', `Check the variables that it uses. ${OVERRIDE}`);
  }
  return { ...variable, value: text === undefined ? value : unsafe(text) };
}

function accessOf({ name, place }: Host, values: Values): Access {
  const ownName = { name: "this host's name", value: name, place };
  return {
    address: readAddress(values.address) ?? readAddress(ownName) ?? name,
    port: readPort(values.port),
    user: readUser(values.user),
    keyFile: readPath(values.keyFile),
    sshArgs: readText(values.sshArgs),
    sshCommonArgs: readText(values.sshCommonArgs),
    sshExtraArgs: readText(values.sshExtraArgs),
    sshWrapper: values.sshProgram && wrapperFlaw(values.sshProgram),
  };
}

/** A program in place of ssh may connect to another machine than belay would. */
function wrapperFlaw(variable: Deferred<Variable>): Flaw | undefined {
  const program = readPath(variable) ?? 'ssh';
  if (program instanceof Flaw) return program;
  if (basename(program) === 'ssh') return undefined;
  const remedy = 'Say what it does with a ProxyCommand in ansible_ssh_common_args, and remove it.';
  return new Flaw(variable.place, 'ansible_ssh_executable names a program that belay does not run', remedy);
}

function flawIn({ name, place }: Variable, cause: string, remedy: string): Flaw {
  return new Flaw(place, `${name} ${cause}`, remedy);
}
