import memoize from 'memoize';
import { BelayError } from '../../domain/errors.ts';
import type { NodeRef } from '../../domain/facts/cluster.ts';
import type { Access } from '../../domain/spec.ts';
import type { KeySource, Route } from '../../domain/ssh/route.ts';
import { type Access as Login, type Deferred, Flaw, type Inventory } from '../inventory/index.ts';
import { absolutePath } from '../paths.ts';
import { badInput } from '../problems.ts';
import { readSshArguments, type SshArguments } from './arguments.ts';
import { configFileForSsh, readSshConfig } from './config-file.ts';
import { HostOptions, type Surroundings } from './look-up.ts';
import type { SshOption } from './options.ts';
import { type Destination, isProxyOption, loginOptions, routeTo } from './route.ts';

/** Never the local user: the worker may run under any account. */
const DEFAULT_USER = 'root';

/** Finds the SSH route to each node. Flags override the inventory, which overrides ssh_config. */
export class Router {
  readonly #access: Access;
  readonly #flags: SshOption[];
  readonly #folder: string;
  readonly #answers = new Map<string, unknown>();
  readonly #listed: Map<string, Route> | undefined;

  /** Throws `bad-input` for any fault in ssh_config, or in the way to a host of the inventory. */
  constructor(access: Access, inventory?: Inventory) {
    this.#access = access;
    this.#flags = loginOptions({ user: access.sshUser, port: access.sshPort }, 'the flags');
    this.#folder = access.inventory?.workingFolder ?? process.cwd();
    this.#surroundings();
    this.#listed =
      inventory && new Map(inventory.hosts.map((host) => [host.name, this.#toHost(host, inventory.bastion)]));
  }

  /** With an inventory, a node's address is the name of its host there. */
  routeTo({ name, address }: NodeRef): Route {
    if (!this.#listed) return this.#toNode(name, address);
    const route = this.#listed.get(address);
    if (route) return route;
    throw new BelayError('denied', `the inventory has no host named ${address}`, {
      id: 'host-not-in-inventory',
      remedy: 'Name the inventory that the operation began with, with --inventory.',
    });
  }

  #toNode(name: string, address: string): Route {
    const surroundings = this.#surroundings();
    const isAlias = new HostOptions(surroundings, [name], this.#flags).hostName !== name;
    const names = isAlias ? ([name] as const) : ([address, name] as const);
    const namedKey = this.#access.sshKey;
    return routeTo({ names, given: this.#flags, defaultUser: DEFAULT_USER, namedKey }, surroundings);
  }

  #toHost(host: Inventory['hosts'][number], bastion: Login | undefined): Route {
    const [destination, surroundings] = this.#read(host.name, host, this.#flags);
    destination.namedKey = this.#access.sshKey ?? this.#sourceOf(host.keyFile);
    // A host's own proxy beats the bastion. A proxy set for `all` applies to the bastion too, and would loop there.
    const hasProxy = destination.given.some(isProxyOption);
    if (!bastion || hasProxy) return { ...routeTo(destination, surroundings), name: host.name };

    const [toBastion, atBastion] = this.#read('bastion', bastion, []);
    const ownKey = bastion.keyFile instanceof Flaw && this.#access.sshKey ? undefined : bastion.keyFile;
    const jumpHost = routeTo(
      {
        ...toBastion,
        defaultUser:
          new HostOptions(surroundings, destination.names, destination.given).value('user') ?? DEFAULT_USER,
        spareKeys: [this.#sourceOf(ownKey), destination.namedKey].filter((key) => key !== undefined),
        certificates: [toBastion, destination].flatMap(({ certificates = [] }) => certificates),
      },
      atBastion,
    );
    return { ...routeTo({ ...destination, jumpHost }, surroundings), name: host.name };
  }

  #read(name: string, login: Login, flags: SshOption[]): [Destination, Surroundings] {
    settled(login.sshWrapper);
    const argumentsIn = (text: Deferred<string> | undefined, variable: string): SshArguments =>
      readSshArguments(settled(text) ?? '', `${variable} of ${name}`);
    const base = argumentsIn(login.sshArgs, 'ansible_ssh_args');
    const common = argumentsIn(login.sshCommonArgs, 'ansible_ssh_common_args');
    const extra = argumentsIn(login.sshExtraArgs, 'ansible_ssh_extra_args');
    const configFile = extra.configFile ?? common.configFile ?? base.configFile;
    const stated = loginOptions({ user: settled(login.user), port: settled(login.port) }, name);
    return [
      {
        names: [settled(login.address)],
        // In the order in which Ansible hands them to ssh.
        given: [...flags, ...base.options, ...stated, ...common.options, ...extra.options],
        others: [base, common, extra].flatMap(({ others }) => others),
        certificates: [this.#sourceOf(login.certificate) ?? []].flat(),
        defaultUser: DEFAULT_USER,
      },
      this.#surroundings(
        configFile === undefined || configFile === 'none'
          ? configFile
          : absolutePath(configFile, this.#folder),
      ),
    ];
  }

  #surroundings(configOfHost?: string): Surroundings {
    return this.#surroundingsAt(this.#access.sshConfig ?? configOfHost);
  }

  readonly #surroundingsAt = memoize((path: string | undefined): Surroundings => ({
    config: readSshConfig(path),
    configFile: configFileForSsh(path),
    folder: this.#folder,
    answers: this.#answers,
  }));

  #sourceOf(stated: Deferred<KeySource> | undefined): KeySource | undefined {
    const source = settled(stated);
    return typeof source === 'string' ? absolutePath(source, this.#folder) : source;
  }
}

function settled<T>(value: Deferred<T>): T {
  if (value instanceof Flaw) throw badInput([value]);
  return value;
}
