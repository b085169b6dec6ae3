/** How to log in to one machine, once flags, the inventory and ssh_config have all had their say. */
export interface Route {
  /** What else known_hosts may call it. */
  name: string;
  address: string;
  port: number;
  user: string;
  /** The only key to offer. It is an error if it cannot serve. */
  namedKey?: string;
  /** Offered first, and passed over if they cannot serve, as ssh does with its IdentityFile. */
  keyFiles: string[];
  keyFilesOnly: boolean;
  /** In place of SSH_AUTH_SOCK. Empty for no agent. */
  agentSocket?: string;
  /** Names a way to log in that ssh would try and belay does not, for the error if the login is refused. */
  unusedLogin?: string;
  family?: 4 | 6;
  /** The address of this machine to connect from. */
  localAddress?: string;
  /** Stands for name, address and port in known_hosts. */
  hostKeyAlias?: string;
  /** In place of ~/.ssh/known_hosts. They need not exist. */
  knownHostsFiles?: string[];
  /** In place of /etc/ssh/ssh_known_hosts. */
  globalKnownHostsFiles?: string[];
  jumpHost?: Route;
  proxy?: ProxyCommand;
}

/** A local program whose standard input and output lead to the machine's sshd. */
export interface ProxyCommand {
  /** For a shell. It may hold a secret, so no message shows it. */
  line: string;
  folder: string;
}
