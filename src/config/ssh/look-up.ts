import { matchHostPatterns } from '../../domain/host-patterns.ts';
import { quote } from '../problems.ts';
import { type Block, type Criterion, HOST_LINE } from './config-file.ts';
import { succeeds } from './match-exec.ts';
import { type Keyword, refuseAt, type SshOption } from './options.ts';
import { localTokens, localUser, shellLine, type Tokens } from './tokens.ts';

export interface Surroundings {
  config: Block;
  /** Where relative paths start. */
  folder: string;
  /** By its line, whether the command of a `Match exec` succeeded. Thousands of nodes may share one. */
  execResults: Map<string, boolean>;
}

/** The options that apply to one machine, strongest first. As in ssh, the first of a kind counts. */
export class HostOptions {
  readonly #options: Set<SshOption>;
  readonly #surroundings: Surroundings;
  readonly #names: readonly [string, ...string[]];
  #wantsFinalPass = false;
  /** Set for the final pass, in which `Host` lines match this. */
  #finalName: string | undefined;

  /** `given` beats the file. A `Host` line may match any of `names`; the first is the one to dial. */
  constructor(surroundings: Surroundings, names: readonly [string, ...string[]], given: SshOption[]) {
    this.#options = new Set(given);
    this.#surroundings = surroundings;
    this.#names = names;
    this.#apply(surroundings.config);
    if (this.#wantsFinalPass || this.isOn('canonicalizehostname')) {
      this.#finalName = this.hostName;
      this.#apply(surroundings.config);
    }
  }

  first(...keywords: Keyword[]): SshOption | undefined {
    return [...this.#options].find(({ keyword }) => keywords.includes(keyword));
  }

  all(keyword: Keyword): SshOption[] {
    return [...this.#options].filter((option) => option.keyword === keyword);
  }

  value(keyword: Keyword): string | undefined {
    return this.first(keyword)?.values[0];
  }

  isOn(keyword: Keyword): boolean {
    return /^(yes|true|always)$/i.test(this.value(keyword) ?? '');
  }

  get hostName(): string {
    const [name] = this.#names;
    const stated = this.value('hostname')?.replace(/%[h%]/g, (token) => (token === '%h' ? name : '%'));
    return this.#finalName ?? stated ?? name;
  }

  tokensFor(user: string): Tokens {
    const [name] = this.#names;
    const alias = this.value('hostkeyalias') ?? name;
    return { ...localTokens(), h: this.hostName, k: alias, n: name, p: this.value('port') ?? '22', r: user };
  }

  #apply({ criteria, content }: Block): void {
    this.#wantsFinalPass ||= criteria.some(({ subject, negated }) => subject === 'final' && !negated);
    // A block with nothing that belay follows needs no command run, and no criterion understood.
    if (content.length === 0) return;
    const costly = criteria.filter(({ subject }) => !PLAIN_SUBJECTS.includes(subject));
    const inOrder = [...criteria.filter((criterion) => !costly.includes(criterion)), ...costly];
    if (!inOrder.every((criterion) => this.#matches(criterion) !== criterion.negated)) return;
    for (const entry of content) {
      if ('criteria' in entry) this.#apply(entry);
      else this.#options.add(entry);
    }
  }

  #matches({ subject, patterns, where }: Criterion): boolean {
    const matches = (...names: string[]): boolean => matchHostPatterns(patterns, names) !== undefined;
    // In OpenSSH, Match ignores the case of a host's name, and Host does not.
    const matchesAnyCase = (...names: string[]): boolean =>
      matchHostPatterns(patterns.map(lowerCase), names.map(lowerCase)) !== undefined;
    const user = (): string => this.value('user') ?? localUser();
    switch (subject) {
      case 'all':
        return true;
      case 'final':
      case 'canonical':
        return this.#finalName !== undefined;
      case HOST_LINE:
        return this.#finalName === undefined ? matches(...this.#names) : matches(lowerCase(this.#finalName));
      case 'originalhost':
        return matchesAnyCase(...this.#names);
      case 'host':
        return this.first('hostname') ? matchesAnyCase(this.hostName) : matchesAnyCase(...this.#names);
      case 'user':
        return matches(user());
      case 'localuser':
        return matches(localUser());
      case 'exec': {
        const { folder, execResults } = this.#surroundings;
        const line = shellLine('Match exec', patterns.join(','), this.tokensFor(user()), where);
        const result = execResults.get(line) ?? succeeds(line, folder, where);
        execResults.set(line, result);
        return result;
      }
      default:
        return refuseAt(
          where,
          `belay cannot tell whether Match ${quote(subject)} holds`,
          'Put a Match host before it on that line, so that it leaves out the nodes, or give --ssh-config another file.',
        );
    }
  }
}

const PLAIN_SUBJECTS = [HOST_LINE, 'all', 'final', 'canonical', 'originalhost', 'host', 'user', 'localuser'];

function lowerCase(text: string): string {
  return text.toLowerCase();
}
