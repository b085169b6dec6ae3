// Finds which machine a log line came from.

const HOST = String.raw`([A-Za-z0-9][\w.-]{0,252})`;
const STAMP = String.raw`(?::\d\d:\d\d(?:[.,]\d{1,9})?(?:Z|[+-][\d:]{4,5}| [A-Z]{3,4})?|\[ {0,8}\d{1,9}\.\d{6}\])`;
const PROGRAM = String.raw`[A-Za-z(][\w.()/@-]{0,60}(?:\[\d{1,10}\])?:`;
/** Where a journal has the host, a program's own log has its level or its process id. */
const NO_LEVEL = String.raw`(?!(?:INFO|WARN|WARNING|ERROR|FATAL|DEBUG|stdout|stderr|[IWEF]|\d{1,10})\s)`;

const JOURNAL_HOST = new RegExp(
  String.raw`${STAMP}\s{1,2}${NO_LEVEL}${HOST}\s{1,2}${PROGRAM}|_HOSTNAME\W{1,6}${HOST}`,
  'g',
);
const ANSIBLE_HOST = new RegExp(
  String.raw`^\W{0,20}(?:(?:fatal|failed|ok|changed):\s?\[${HOST}.{0,400}?=>|${HOST} \| [A-Z]{6})`,
  's',
);
const ANSIBLE_MOVES_ON = /^\W{0,20}(?:TASK|PLAY|RUNNING HANDLER|(?:ok|changed|skipping):) |^(?:```|\$ )/;

/** The host whose result Ansible is printing, once this text has been read. */
export function ansibleHostAfter(text: string, before: string | undefined): string | undefined {
  const match = ANSIBLE_HOST.exec(text);
  if (match) return asNode(match[1] ?? match[2]);
  return before === undefined || ANSIBLE_MOVES_ON.test(text) ? undefined : before;
}

/** Returns a lookup of the last journal host named before an offset in the text. Offsets must be in rising order. */
export function journalHosts(text: string): (place: number) => string | undefined {
  const marks = [...text.matchAll(JOURNAL_HOST)];
  let current = 0;
  return (place) => {
    while ((marks[current + 1]?.index ?? Infinity) <= place) current += 1;
    const mark = marks[current];
    // A _HOSTNAME field applies to the whole entry, but a line prefix only to the text after it.
    return asNode(mark?.[2] ?? (mark && mark.index <= place ? mark[1] : undefined));
  };
}

function asNode(host: string | undefined): string | undefined {
  return host?.startsWith('localhost') ? undefined : host;
}
