import type { DistributionInventory } from '../../domain/distributions/facts.ts';
import type { KeySource } from '../../domain/ssh/route.ts';
import type { InputProblem } from '../problems.ts';
import type { Flaw } from './flaw.ts';

export const ROLES = ['control-plane', 'etcd', 'worker'] as const;

export type Role = (typeof ROLES)[number];

/** A value, or the reason that it cannot be read. That is an error only once the value is needed. */
export type Deferred<T> = T | Flaw;

/** How to reach a machine. What the inventory does not say is left undefined. */
export interface Access {
  address: Deferred<string>;
  port?: Deferred<number>;
  user?: Deferred<string>;
  /** A path is as written: it may be relative, or start with `~`. */
  keyFile?: Deferred<KeySource>;
  certificate?: Deferred<KeySource>;
  /** `ansible_ssh_args`, `ansible_ssh_common_args` and `ansible_ssh_extra_args`, not yet split into words. */
  sshArgs?: Deferred<string>;
  sshCommonArgs?: Deferred<string>;
  sshExtraArgs?: Deferred<string>;
  /** Set if `ansible_ssh_executable` names a program other than ssh, which belay does not run. */
  sshWrapper?: Flaw;
}

export interface InventoryHost extends Access {
  name: string;
  address: string;
  port?: number;
  user?: string;
  /** At least one, in the order of ROLES. */
  roles: Role[];
}

export interface Inventory extends DistributionInventory {
  /** The cluster's members, sorted by name. */
  hosts: InventoryHost[];
  /** By a host's name, the names of its groups. */
  groups?: Map<string, string[]>;
  /** The hosts for which Kubespray installs containerd's static build. */
  staticContainerd?: Set<string>;
  bastion?: Access;
  /** The kubeconfig that the distribution's tool writes, where the nodes have none. */
  kubeconfig?: string;
  /** The parts of the inventory that belay skipped, and that might have changed the result. */
  warnings: InputProblem[];
}
