import { hostname, userInfo } from 'node:os';

/** `user@machine`, for the record of who started or steered an upgrade. */
export function operator(): string {
  return `${process.env.SUDO_USER ?? userName()}@${hostname()}`;
}

function userName(): string {
  try {
    return userInfo().username;
  } catch {
    // A container may run under a uid that has no passwd entry.
    return `uid-${process.getuid?.() ?? 'unknown'}`;
  }
}
