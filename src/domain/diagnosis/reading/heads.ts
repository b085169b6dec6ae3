// How an entry of a log begins. A line that begins in none of these ways continues the entry above it.

/** Indentation, Markdown's quoting, list marks and colour. */
const MARGIN = String.raw`^(?:[\s>"'|-]|\x1b\[[\d;]{0,20}m){0,60}`;

const OUTERMOST = anyOf(
  /\S{2,5} [ \d]\d \d\d:\d\d:/, // journalctl and syslog, in any language
  /\d{4}-\d\d-\d\dT[\d:.]{8,18}(?:Z|[+-][\d:]{4,5}) /,
  /__CURSOR=|\{\s?(?:"_|$)/, // journalctl -o export, -o json
  /(?:fatal|failed|ok|changed|skipping): \[|(?:TASK|RUNNING HANDLER) \[|PLAY (?:\[|RECAP)/,
  /[\w.-]{1,253} \| [A-Z]{6}/, // an ad hoc Ansible command
  /NAME\s{1,253}STATUS|[a-z0-9][\w.-]{0,252}[\s|]{1,253}(?:Ready|NotReady|Unknown)(?:,Sch|\s[\s|<]|\t)/,
);

/** These prefixes also occur inside journal lines, so a wrapped line may happen to begin with one. */
const NESTABLE = anyOf(
  /[IWEF]\d{4} \d\d:/,
  /time="|\{"[a-zA-Z]{1,20}":/,
  /\d{4}[-/]\d\d[-/]\d\d[T ]\d\d:/,
  /(?:INFO|WARN|ERRO|FATA)\[|Error: |Usage:|[\w@-]{1,60}\.service: /,
  /```|\$ /,
);

export function beginsEntry(line: string, entryAbove: string): boolean {
  if (OUTERMOST.test(line)) return true;
  return NESTABLE.test(line) && !mayWrapInto(entryAbove, line);
}

function mayWrapInto(entry: string, line: string): boolean {
  const lastWidth = entry.length - entry.lastIndexOf('\n') - 1;
  const firstWidth = entry.includes('\n') ? entry.indexOf('\n') : lastWidth;
  return line.length <= lastWidth && lastWidth === firstWidth && OUTERMOST.test(entry);
}

function anyOf(...heads: RegExp[]): RegExp {
  return new RegExp(`${MARGIN}(?:${heads.map(({ source }) => source).join('|')})`);
}
