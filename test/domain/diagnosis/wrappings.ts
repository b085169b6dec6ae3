// The ways in which a program's messages reach a person, and then belay.
import { stringify } from 'yaml';

type Wrapping = (lines: string[]) => string[];

const each =
  (change: (line: string) => string): Wrapping =>
  (lines) =>
    lines.map(change);
const both =
  (first: Wrapping, second: Wrapping): Wrapping =>
  (lines) =>
    second(first(lines));
const quoted = JSON.stringify;

export const journal = each((line) => `Mar 04 09:15:02 w7 kubelet[88]: ${line}`);
export const klog = each((line) => `E0304 09:15:02.120044      88 run.go:72] "failed" err=${quoted(line)}`);
const logfmt = each((line) => `time="2026-03-04T09:15:02Z" level=error msg=${quoted(line)}`);
const colour = each((line) => line.replace(/\S+/g, (word) => `\x1b[1;31m${word}\x1b[0m`));

export function cutAt(width: number): Wrapping {
  return (lines) => lines.flatMap((line) => line.match(new RegExp(`.{1,${width}}`, 'g')) ?? []);
}

const betweenWords: Wrapping = (lines) => lines.flatMap((line) => line.match(/\S.{0,58}(?= |$)|\S+/g) ?? []);

export const ansible: Wrapping = (lines) => [
  'TASK [Restart the service] ****',
  `fatal: [w7]: FAILED! => {"rc": 1, "stderr": ${quoted(lines.join('\n'))}, "stdout": ""}`,
];

const ansibleYaml =
  (options: object): Wrapping =>
  (lines) => [
    'fatal: [w7 -> cp1]: FAILED! => changed=false',
    ...stringify({ stderr: lines.join('\n') }, options)
      .split('\n')
      .map((line) => `  ${line}`),
  ];

/** These show the node. */
export const WITH_NODE: Record<string, Wrapping> = {
  journalctl: journal,
  'journalctl -o short-iso': each((line) => `2026-03-04T09:15:02+0100 w7 crio[88]: ${line}`),
  'journalctl -o json': each((line) => quoted({ __CURSOR: 's=1', MESSAGE: line, _HOSTNAME: 'w7' })),
  'journalctl -o json, as bytes': both(
    colour,
    each((line) => quoted({ _HOSTNAME: 'w7', MESSAGE: [...Buffer.from(line)] })),
  ),
  'journalctl -o json-pretty': each((line) => quoted({ MESSAGE: line, _HOSTNAME: 'w7' }, null, '\t')),
  'journalctl -o export': each((line) => `__CURSOR=s=1\nMESSAGE=${line}\n_HOSTNAME=w7\n`),
  'klog in a journal': both(klog, journal),
  'logfmt in a journal': both(logfmt, journal),
  colour: both(colour, journal),
  CRLF: both(
    journal,
    each((line) => `${line}\r`),
  ),
  'wrapped between words': both(journal, betweenWords),
  'wrapped and trimmed': both(
    both(journal, cutAt(61)),
    each((line) => line.trimEnd()),
  ),
  'wrapped and quoted': both(
    both(journal, cutAt(72)),
    each((line) => `> > ${line}`),
  ),
  'wrapped and indented': both(
    both(journal, cutAt(72)),
    each((line) => `    ${line}`),
  ),
  Ansible: ansible,
  'klog in Ansible': both(klog, ansible),
  'Ansible, wrapped': both(both(logfmt, ansible), cutAt(80)),
  'wrapped, in Ansible': both(both(journal, cutAt(50)), ansible),
  "Ansible's YAML": ansibleYaml({ blockQuote: 'literal' }),
  "Ansible's YAML, folded": ansibleYaml({ defaultStringType: 'QUOTE_DOUBLE', defaultKeyType: 'PLAIN' }),
};

export const WRAPPINGS: Record<string, Wrapping> = {
  ...WITH_NODE,
  bare: (lines) => lines,
  klog,
  logfmt,
  'JSON lines': each((line) => quoted({ ts: 1, msg: line }).replaceAll('<', '\\u003c')),
  'a code block': (lines) => ['It says:', '```', ...lines, '```'],
};
