const LONGEST_LINE = 400;

/** Matches up to the END marker or, without one, the rest of the line and the base64 lines below it, even a cut one. */
const PRIVATE_KEY =
  /-----BEGIN [A-Z ]*PRIVATE KEY-----(?:(?:(?!-----)[^]){0,32768}-----END [A-Z ]*-----|.*(?:\r?\n.*Proc-Type:.*\r?\n.*\r?\n.*)?(?:\r?\n.*[A-Za-z0-9+/]{60}$){0,200}(?:\r?\n *[A-Za-z0-9+/=]+$)?)/gm;

const SECRETS = [
  PRIVATE_KEY,
  /\beyJ[\w-]{8}[\w.-]*/g, // a JSON web token, even one that is cut short
  /\b[a-z0-9]{6}\.[a-z0-9]{16}\b/g, // a bootstrap token
  /(?<=:\/\/)[^\s/:]*:[^\s/]+(?=@)/g, // a password in a URL
  /(?<="auth": ?")[^"]+/g, // a registry's login
  /[A-Za-z0-9+]{20}[A-Za-z0-9+/]{100}[A-Za-z0-9+/]*={0,2}/g, // base64, as in a kubeconfig
];

const SECRET_NAME =
  '(?:token|passw(?:or)?d|api[_-]?key|access[_-]?key|secret[_-]?key|[_-]secret|signature|passphrase|(?:_|ssh|db)pass|_pwd)';
const VALUE = String.raw`(?!\[?redacted\])(?:"[^"]+"|'[^']+'|[^\s"'&,;\]]+)`;
const OBJECT_NAME = String.raw`\\?"?[a-z\d-]{1,63}/[a-z\d.-]{1,253}(?![\w/+=])`;
/** Credentials of any shape, recognised by their prefix. Group 1 captures the prefix, which is not redacted. */
const INTRODUCED = [
  // A header, also as JSON, Python and Go print it. Digest and AWS have several fields.
  /(authorization["']?[:=][ "'[]{0,4}(?:digest|aws4-hmac-sha256) ).+/gi,
  /(authorization["']?[:=][ "'[]{0,4}(?:basic|bearer|token|negotiate|ntlm|api-?key) +)(?!\[redacted\])[^\s"'\]]+/gi,
  /(authorization["']?[:=][ "'[]{0,4})(?![a-z]+ |aws4-|redacted\])[\w.~+/=-]{8,}/gi,
  new RegExp(String.raw`(\b(?:x-[\w-]{0,40}|private-)(?:key|token|secret)["']?: ?\[?)${VALUE}`, 'gi'),
  /(\bcookie["']?: ?)[^=\s]{1,100}=.+/gi,
  // Not the words of "invalid bearer token", `Bearer realm="…"` or "no basic auth credentials".
  /(\bbearer +)(?!(?:tokens?|auth|authentication)(?![\w.~+/=-])|token\.(?: |$)|(?:realm|error)=)[\w.~+/=:|-]+/gi,
  /(\b(?:[Bb]asic|BASIC) +)(?![A-Z]?[a-z]+(?![\w+/=])|realm=)[A-Za-z0-9+/]{6,}={0,2}/g,
  // A query, a variable, a flag, a field of JSON, or a line of YAML. "oauth token: no answer" is none of these.
  new RegExp(`(${SECRET_NAME}(?:=|["']: ?))${VALUE}`, 'gi'),
  // Kubernetes logs a Secret as secret="NAMESPACE/NAME", and a pod's volume as "secret":{…}.
  new RegExp(`(secret(?:=|["']: ?))(?![{]|${OBJECT_NAME})${VALUE}`, 'g'),
  new RegExp(`((?:SECRET|Secret|\\b(?:pass|PASS))(?:=|["']: ?))(?![{])${VALUE}`, 'g'),
  // The path of a webhook's URL is its credential.
  /(\b(?:hooks\.slack(?:-gov)?\.com\/\w{1,20}|discord(?:app)?\.com\/api\/webhooks|\.office\.com\/webhook(?:b2)?)\/)(?!\[redacted\])[^\s"'<>]+/gi,
  new RegExp(`((?:^| )--[\\w-]{0,40}${SECRET_NAME} )(?!-)${VALUE}`, 'gi'),
  new RegExp(`(^[\\w-]{0,40}${SECRET_NAME}: )${VALUE}$`, 'gi'),
  /(\bcurl .{0,500}?(?:-u|--user) ["']?[^\s:]{1,100}:)[^\s"']+/g,
];

/** Call this before cutting text into lines or excerpts: afterwards, the middle of a key cannot be recognised. */
export function withoutPrivateKeys(text: string): string {
  return text.replace(PRIVATE_KEY, '[redacted]');
}

export function linesWithoutPrivateKeys(lines: string[]): string[] {
  return lines.length > 0 ? withoutPrivateKeys(lines.join('\n')).split('\n') : [];
}

export function redacted(line: string): string {
  const unshaped = SECRETS.reduce((text, secret) => text.replace(secret, '[redacted]'), line.trim());
  return INTRODUCED.reduce((text, secret) => text.replace(secret, '$1[redacted]'), unshaped);
}

/** Redacts and shortens a line from a node or an API, so that a workflow history can store it. */
export function asEvidence(line: string): string {
  const clean = redacted(line);
  return clean.length > LONGEST_LINE ? `${clean.slice(0, LONGEST_LINE)}…` : clean;
}
