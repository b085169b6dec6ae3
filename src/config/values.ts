/** The kinds of value that a setting can have. Each reads text, so that a flag and a key mean the same. */
import { delimiter, posix } from 'node:path';

import parseDuration from 'parse-duration';
import semver from 'semver';
import { z } from 'zod';

import { VERSION_MARK } from '../domain/addons/settings.ts';
import { releasesLike } from '../domain/distributions/settings.ts';
import { isLoopback } from '../domain/integrations/integrations.ts';
import { MAX_UNAVAILABLE } from '../domain/rollout/commands.ts';
import { windowProblem } from '../domain/rollout/windows.ts';
import { OCI_NAMES } from '../domain/runtime/runtime.ts';
import { described, type JsonSchema } from './json-schema.ts';
import { absolutePath, absolutePaths } from './paths.ts';
import { quote } from './problems.ts';
import { looksSecret } from './secret-parameter.ts';

type Refuse = (cause: string, remedy?: string) => never;

/** Numbers are allowed too, since YAML reads 1.34 as a number. */
const TEXT: JsonSchema = { type: ['string', 'number'] };

function value<T>(expected: string, read: (text: string, refuse: Refuse) => T, json = TEXT): z.ZodType<T> {
  const reader = z.unknown().transform((input, context) => {
    const refuse: Refuse = (message, remedy = `Give ${expected}.`) => {
      context.addIssue({ code: 'custom', message, params: { remedy } });
      return z.NEVER;
    };
    if (typeof input !== 'string') return refuse('is not a single value');
    const text = input.trim();
    if (text === '') return refuse('is empty');
    if (/\p{Cc}/u.test(text)) return refuse('has a line break or a control character in it');
    return read(text, refuse);
  });
  return described(reader, {
    description: `${expected.charAt(0).toUpperCase()}${expected.slice(1)}.`,
    ...json,
  });
}

export function wholeNumber(min: number, max: number): z.ZodType<number> {
  const expected = `a whole number from ${min} to ${max}`;
  return value(
    expected,
    (text, refuse) => {
      const number = /^\d+$/.test(text) ? Number(text) : NaN;
      return number >= min && number <= max ? number : refuse(`${quote(text)} is not ${expected}`);
    },
    { type: 'integer', minimum: min, maximum: max },
  );
}

/** As `2` or `10%`. */
export const share = value(
  `a whole number from 1 to ${MAX_UNAVAILABLE}, or a percentage such as 10%`,
  (text, refuse) => {
    const [, amount, percent = ''] = /^(\d+) ?(%)?$/.exec(text) ?? [];
    const isInRange = Number(amount) >= 1 && Number(amount) <= (percent ? 100 : MAX_UNAVAILABLE);
    return isInRange
      ? `${Number(amount)}${percent}`
      : refuse(`${quote(text)} is not a whole number from 1 to ${MAX_UNAVAILABLE}, or from 1% to 100%`);
  },
  {
    anyOf: [
      { type: 'integer', minimum: 1, maximum: MAX_UNAVAILABLE },
      { type: 'string', pattern: '^\\d+ ?%$' },
    ],
  },
);

const NODES = "a node's name, a label as KEY=VALUE, an inventory's group, control-plane or workers";

function readNodeChoice(text: string, refuse: Refuse): string {
  return /^!?[\w./*?:-]{1,320}(=[\w.*?-]{0,63})?$/.test(text)
    ? text
    : refuse(`${quote(text)} is no name, label or group`);
}

export const nodeChoice = value(NODES, readNodeChoice);

export const pool = value(NODES, (text, refuse) =>
  text.startsWith('!')
    ? refuse(`${quote(text)} begins with !, which only limit takes`, 'Name the pools that go first.')
    : readNodeChoice(text, refuse),
);

const LONGEST_CLUSTER_NAME = 63;

export const clusterName = value('a name for the cluster, such as prod-eu', (text, refuse) =>
  text.length <= LONGEST_CLUSTER_NAME ? text : refuse(`is longer than ${LONGEST_CLUSTER_NAME} characters`),
);

/** Commands and signals take it as one word. */
export const nameInFleet = value(
  'a name of up to 63 letters, digits, dots, dashes and underscores',
  (text, refuse) =>
    /^[\p{L}\d][\p{L}\d._-]{0,62}$/u.test(text) ? text : refuse(`${quote(text)} cannot be a name in a fleet`),
);

export const window = value(
  'days, hours and a time zone, such as Mon-Fri 22:00-04:00 Europe/Berlin',
  (text, refuse) => {
    const problem = windowProblem(text);
    return problem === undefined ? text : refuse(`${quote(text)} ${problem}`);
  },
);

export const yesOrNo = value(
  'true or false',
  (text, refuse) => {
    if (/^(true|yes|on)$/i.test(text)) return true;
    if (/^(false|no|off)$/i.test(text)) return false;
    return refuse(`${quote(text)} is neither true nor false`);
  },
  { type: 'boolean' },
);

export const FORMAT_VERSION = 1;

export const formatVersion = value(
  `${FORMAT_VERSION}; the Kubernetes version goes in "to"`,
  (text, refuse) =>
    Number(text) === FORMAT_VERSION ? FORMAT_VERSION : refuse(`${quote(text)} is no format of this file`),
  { const: FORMAT_VERSION },
);

export const commandLine = value('one line for the shell of a node', (text) => text);

const LONGEST_SCRIPT = 4000;

/** Unlike any other value, it may have several lines. */
export const script = described(
  z.unknown().transform((input, context) => {
    const refuse = (message: string, remedy = 'Give a command, or lines for sh.'): never => {
      context.addIssue({ code: 'custom', message, params: { remedy } });
      return z.NEVER;
    };
    if (typeof input !== 'string')
      return refuse('is not a single value', 'Put a command that begins with [ or { in quotes.');
    const text = input.replaceAll('\r\n', '\n').trim();
    if (text === '') return refuse('is empty');
    if (/[^\P{Cc}\n\t]/u.test(text)) return refuse('has a control character in it');
    return text.length <= LONGEST_SCRIPT
      ? text
      : refuse(`is longer than ${LONGEST_SCRIPT} characters`, 'Put it in a file, and run that.');
  }),
  { type: 'string', description: 'A command, or lines for sh -e.' },
);

/** Refuses PromQL's `bool`, with which a false comparison still gives a series, and so passes the health gate. */
export const promQuery = described(
  script.transform((text, context) => {
    if (!/[=<>]\s*bool\b/.test(text)) return text;
    const remedy = 'Leave out bool: the gate passes while the query matches any series.';
    context.addIssue({
      code: 'custom',
      message: 'would pass even when its comparison is false',
      params: { remedy },
    });
    return z.NEVER;
  }),
  { type: 'string', description: 'PromQL that matches a series while all is well.' },
);

function httpUrlIn(text: string): URL | undefined {
  return /^https?:\/\//i.test(text) && URL.canParse(text) ? new URL(text) : undefined;
}

/** No error quotes the value, which may hold a secret. */
export const openUrl = value('an http or https URL', (text, refuse) => {
  const url = httpUrlIn(text);
  if (!url) return refuse('is not a valid http or https URL');
  const remedy =
    'Settings are recorded in histories, so they hold no secret. Give a token by tokenEnv or tokenFile, or use a command gate that reads a variable, such as: curl -fsS "$HEALTH_URL".';
  if (url.username || url.password) return refuse('has a user name or password in its URL', remedy);
  if (url.hash) return refuse('has a # in its URL, and what follows it is never sent', 'Write # as %23.');
  const parameters = [...new URLSearchParams(url.search.replaceAll(';', '&'))];
  return parameters.some(looksSecret)
    ? refuse("has what looks like a secret in its URL's query", remedy)
    : url.href;
});

export const findingId = value('the id of a finding, such as budget-allows-nothing', (text, refuse) => {
  if (text.toLowerCase() === 'all')
    return refuse('"all" would switch off every check', 'Name each blocker to override.');
  return /^[a-z][a-z\d-]{0,60}$/.test(text) ? text : refuse(`${quote(text)} is not the id of a finding`);
});

export const contextName = value('the name of a context', (text) => text);

export const userName = value('a user name, such as root', (text, refuse) =>
  /^[^\s:-][^\s:]*$/.test(text) ? text : refuse('is not a user name'),
);

/** Docker's date-based versions, such as 19.03.15, which are not valid semver. */
const DOCKERS_BY_DATE = /^1[789]\.0\d\.\d\d?$/;

export function fullVersion(example: string): z.ZodType<string> {
  return value(`a full version, such as ${example}`, (text, refuse) => {
    const bare = text.replace(/^v/i, '');
    if (/^\d+\.\d+$/.test(bare)) {
      return refuse(`${quote(text)} has no patch number`, `Name the patch release too, such as ${bare}.3.`);
    }
    return /^\d+\.\d+\.\d+$/.test(bare) && (semver.valid(bare) ?? DOCKERS_BY_DATE.test(bare))
      ? bare
      : refuse(`${quote(text)} is not a version of the form MAJOR.MINOR.PATCH`);
  });
}

/** A full version, a minor (meaning its newest patch), or a distribution's own release. */
export const kubernetesVersion = value(
  'a version, such as 1.34.3, or 1.34 for its newest patch',
  (text, refuse) => {
    const bare = text.replace(/^v/i, '');
    const releases = releasesLike(bare);
    if (releases?.syntax.test(bare)) return bare;
    if (releases) {
      return refuse(
        `${quote(text)} is no whole version of ${releases.of}`,
        `Give one such as ${releases.example}.`,
      );
    }
    return /^\d+\.\d+(\.\d+)?$/.test(bare) && semver.valid(semver.coerce(bare))?.startsWith(bare)
      ? bare
      : refuse(`${quote(text)} is not a version of the form MAJOR.MINOR.PATCH`);
  },
);

export function oneOf<const Word extends string>(words: Word[]): z.ZodType<Word> {
  return value(
    `one of ${words.join(', ')}`,
    (text, refuse) =>
      words.find((word) => word === text.toLowerCase()) ?? refuse(`${quote(text)} is none of the choices`),
    { enum: words },
  );
}

export const ociRuntime = value('runc or crun, or a release of one, such as runc@1.3.0', (text, refuse) => {
  const [, given, version] = /^([a-z]+)(?:@v?(\d+\.\d+(?:\.\d+)?))?$/.exec(text.toLowerCase()) ?? [];
  const name = OCI_NAMES.find((known) => known === given);
  return name
    ? { name, ...(version && { version }) }
    : refuse(`${quote(text)} is no OCI runtime that belay knows`);
});

export const sha256 = value('64 hexadecimal digits', (text, refuse) =>
  /^[\da-f]{64}$/i.test(text) ? text.toLowerCase() : refuse(`${quote(text)} is not a SHA-256`),
);

// parse-duration skips what it does not understand, so the text must match this pattern first.
const DURATION = /^(\d+(\.\d+)? ?(ms|s|secs?|seconds?|m|mins?|minutes?|h|hrs?|hours?|d|days?) ?)+$/;
const MAX_DURATION_MS = 7 * 24 * 60 * 60 * 1000;

export const durationMs = value(
  'a duration from 1ms to 7d, such as 90s, 15m or 1h30m',
  (text, refuse) => {
    if (/^\d+(\.\d+)?$/.test(text)) return refuse(`${quote(text)} has no unit`);
    if (!DURATION.test(text)) return refuse(`${quote(text)} is not a duration`);
    const ms = Math.round(parseDuration(text) ?? 0);
    if (ms < 1) return refuse(`${quote(text)} is no time at all`);
    return ms <= MAX_DURATION_MS ? ms : refuse(`${quote(text)} is longer than 7 days`);
  },
  { type: 'string', pattern: DURATION.source },
);

export const preflightCheck = value(
  'one check of kubeadm for each item, as in [Swap, NumCPU]',
  (text, refuse) => {
    if (text.toLowerCase() === 'all') {
      return refuse('"all" would switch off every check of kubeadm', 'Name each check to ignore.');
    }
    return /^[a-z][\w.-]*$/i.test(text) ? text : refuse(`${quote(text)} is not the name of a check`);
  },
);

export const pathOnNode = value('an absolute path, such as /etc/kubernetes/patches', (text, refuse) =>
  posix.isAbsolute(text) ? text : refuse(`${quote(text)} is a path on the nodes, so it must be absolute`),
);

const UNEXPANDED = [
  'begins with a variable or ~USER, which belay does not expand',
  'Write the path out. belay expands only ~/. Put ./ before a name that really starts with $ or ~.',
] as const;

function needsShell(path: string): boolean {
  return /^(\$|~[^/])/.test(path);
}

function readPath(text: string, base: string, refuse: Refuse): string {
  return needsShell(text) ? refuse(...UNEXPANDED) : absolutePath(text, base);
}

export function localPath(base: string): z.ZodType<string> {
  return value('the path of a file', (text, refuse) =>
    text.includes('PRIVATE KEY') ? refuse('holds a key, not its path') : readPath(text, base, refuse),
  );
}

/** No error quotes the value, since the user may have given the secret itself instead of a path. */
export function secretPath(base: string): z.ZodType<string> {
  return value('the path of a file that holds the URL', (text, refuse) =>
    text.includes('://') ? refuse('holds a URL, not a path') : readPath(text, base, refuse),
  );
}

export function localPathOrNone(base: string): z.ZodType<string> {
  return value('the path of a file, or none', (text, refuse) =>
    text === 'none' ? text : readPath(text, base, refuse),
  );
}

/** No error quotes the value, since the user may have given the secret itself instead of a name. */
export const variableName = value('the name of an environment variable, without a $', (text, refuse) =>
  /^[A-Za-z_]\w*$/.test(text) ? text : refuse('is not the name of a variable'),
);

export function localPaths(base: string): z.ZodType<string> {
  return value(`a path, or several joined by "${delimiter}"`, (text, refuse) =>
    text.split(delimiter).some(needsShell)
      ? refuse(...UNEXPANDED)
      : absolutePaths(text, base).join(delimiter) || refuse('names no file'),
  );
}

/** No error quotes the URL, which may hold a password. */
export function folderOrUrl(base: string): z.ZodType<string> {
  return value('a folder, or an http or https URL', (text, refuse) => {
    if (!/:\/\/|^https?:|:.*@/i.test(text)) return readPath(text, base, refuse);
    const url = httpUrlIn(text);
    if (!url) return refuse('is not a valid http or https URL');
    if (url.username || url.password || url.search || url.hash) {
      return refuse(
        `has ${url.username || url.password ? 'a user name or password' : 'a query or fragment'} in its URL`,
        'Give a plain URL or a folder: settings are recorded in workflow histories, so they hold no secret.',
      );
    }
    return `${url.origin}${url.pathname}`.replace(/\/+$/, '');
  });
}

/** The version of an addon or of its chart. Unlike Kubernetes', it may have a suffix. */
export const addonVersion = value('a full version, such as 1.17.3', (text, refuse) => {
  const bare = text.replace(/^v/, '');
  return /^\d/.test(bare) && semver.valid(bare)
    ? bare
    : refuse(`${quote(text)} is not a version of the form MAJOR.MINOR.PATCH`);
});

export const kubernetesRange = value(
  'minors of Kubernetes, as 1.31-1.34, 1.33, or 1.31- with no end',
  (text, refuse) => {
    const range = text.replace(/[\sv]/g, '').replace('–', '-');
    const [, lowest, highest = Infinity] = /^1\.([1-9]\d?)(?:-(?:1\.([1-9]\d?))?)?$/.exec(range) ?? [];
    return Number(lowest) <= Number(highest) ? range : refuse(`${quote(text)} is no range of minors`);
  },
);

export const imagePath = value("an image's name with no tag, such as calico/node", (text, refuse) =>
  /^[a-z\d][\w./-]*$/.test(text) ? text : refuse(`${quote(text)} is not an image's name with no tag`),
);

export const helmRelease = value('a Helm release as NAMESPACE/NAME', (text, refuse) =>
  /^[a-z\d][a-z\d-]*\/[a-z\d][a-z\d.-]*$/.test(text) ? text : refuse(`${quote(text)} is not NAMESPACE/NAME`),
);

export const chart = value(
  "a chart's name in its repository, or an oci:// URL with no tag",
  (text, refuse) =>
    /^(oci:\/\/[a-z\d][\w.-]*(:\d+)?\/([a-z\d][\w.-]*\/)*)?[a-z\d][\w.-]*$/i.test(text)
      ? text
      : refuse('is neither a name nor an oci:// URL with no tag and no password'),
);

/** What it serves runs as root on every node, so plain http is only for this machine. No error quotes the URL. */
function readTrustedUrl(text: string, refuse: Refuse): string {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (url?.protocol !== 'https:' && !(url?.protocol === 'http:' && isLoopback(text)))
    return refuse('is not an https URL');
  if (!url.username && !url.password && !url.search && !url.hash) return text.replace(/\/+$/, '');
  return refuse(
    'has a user name, a password or a query in its URL',
    'Give a plain URL: settings are recorded in workflow histories.',
  );
}

export const chartRepository = value('the https URL of a chart repository', readTrustedUrl);

export function manifests(base: string): z.ZodType<string> {
  return value(`an https URL or a path, with ${VERSION_MARK} where the version goes`, (text, refuse) => {
    if (!text.includes(VERSION_MARK)) return refuse(`has no ${VERSION_MARK}`);
    return text.includes('://') ? readTrustedUrl(text, refuse) : readPath(text, base, refuse);
  });
}
