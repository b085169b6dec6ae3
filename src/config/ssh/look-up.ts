import { userInfo } from 'node:os';

import { matchHostPatterns } from '../../domain/host-patterns.ts';
import { type Block, type Criterion, HOST_LINE } from './config-file.ts';
import type { Keyword, SshOption } from './options.ts';

/** The options that apply to one machine, strongest first. As in ssh, the first of a kind counts. */
export class HostOptions {
  readonly #options: SshOption[];
  readonly #names: readonly [string, ...string[]];

  /** `given` beats the file. A `Host` line may match any of `names`; the first is the one to dial. */
  constructor(config: Block, names: readonly [string, ...string[]], given: SshOption[]) {
    this.#options = [...given];
    this.#names = names;
    this.#apply(config);
  }

  first(...keywords: Keyword[]): SshOption | undefined {
    return this.#options.find(({ keyword }) => keywords.includes(keyword));
  }

  all(keyword: Keyword): SshOption[] {
    return this.#options.filter((option) => option.keyword === keyword);
  }

  value(keyword: Keyword): string | undefined {
    return this.first(keyword)?.values[0];
  }

  get hostName(): string {
    const [name] = this.#names;
    return this.value('hostname')?.replace(/%[h%]/g, (token) => (token === '%h' ? name : '%')) ?? name;
  }

  #apply({ criteria, content }: Block): void {
    if (!criteria.every((criterion) => this.#holds(criterion))) return;
    for (const entry of content) {
      if ('criteria' in entry) this.#apply(entry);
      else this.#options.push(entry);
    }
  }

  #holds({ subject, negated, patterns }: Criterion): boolean {
    const matches = (...names: string[]): boolean =>
      (matchHostPatterns(patterns, names) !== undefined) !== negated;
    // In OpenSSH, Match ignores the case of a host's name, and Host does not.
    const matchesAnyCase = (...names: string[]): boolean =>
      (matchHostPatterns(patterns.map(lowerCase), names.map(lowerCase)) !== undefined) !== negated;
    switch (subject) {
      case 'all':
      case 'final':
        return !negated;
      case HOST_LINE:
        return matches(...this.#names);
      case 'originalhost':
        return matchesAnyCase(...this.#names);
      case 'host':
        return this.first('hostname') ? matchesAnyCase(this.hostName) : matchesAnyCase(...this.#names);
      case 'user':
        return matches(this.value('user') ?? localUser());
      case 'localuser':
        return matches(localUser());
      default:
        // `exec` would run a program for each of thousands of nodes, and belay has no tags or canonical names.
        return false;
    }
  }
}

function lowerCase(text: string): string {
  return text.toLowerCase();
}

export function localUser(): string {
  try {
    return userInfo().username;
  } catch {
    // A container may run under a uid that has no name.
    return process.env.USER ?? 'root';
  }
}
