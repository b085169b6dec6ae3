/** Recognises a secret in a URL's query, by the parameter's name or by how random its value looks. */

const SECRET_WORDS = [
  /(token|secret|passw(or)?d|passphrase|credential|signature)s?$/,
  /^(api|app|access|auth|secret|private|license|subscription|session)?keys?$/,
  /^(pass|pwd|o?auth|authorization|creds?|sig|j?session(id)?|jwt|bearer|hmac|(pass|auth|access)code)$/,
];

/** A UUID, or a long run of both letters and digits. */
const RANDOM_TEXT = /(?=[a-z]*\d)(?=\d*[a-z])[a-z\d]{16}|[\da-f]{8}(-[\da-f]{4}){3}/i;
const FEWEST_CHANGES = 7;

export function looksSecret([name, value]: [string, string]): boolean {
  const words = (name.match(/[A-Z]?[a-z]+|[A-Z]+(?![a-z])/g) ?? []).map((word) => word.toLowerCase());
  const text = `${name}=${value}`;
  return (
    // A parameter named just `code` is a secret, but status_code and country_code are not.
    /^(access )?code$/.test(words.join(' ')) ||
    words.some((word) => SECRET_WORDS.some((pattern) => pattern.test(word))) ||
    RANDOM_TEXT.test(text) ||
    (text.match(/[\w-]{16,}/g) ?? []).some(changesOften)
  );
}

/** A random token switches to a capital, or between letters and digits, far more often than a name does. */
function changesOften(run: string): boolean {
  const changes = run.match(/[a-z](?=[A-Z])|[a-zA-Z](?=\d)|\d(?=[a-zA-Z])/g)?.length ?? 0;
  return changes >= Math.max(FEWEST_CHANGES, run.length / 4);
}
