/** The table of distributions, for SSH: their ways to root for a user who has Docker's socket and no sudo. */
import type { SshLimits } from '../ssh/limits.ts';
import type { Link } from '../ssh/link.ts';
import { startHelperContainer } from './rke1/helper-container.ts';

/** The prefix that runs a command as root. Undefined if no distribution offers one on this node. */
export function rootThroughDocker(link: Link, limits: SshLimits): Promise<string[] | undefined> {
  return startHelperContainer(link, limits);
}
