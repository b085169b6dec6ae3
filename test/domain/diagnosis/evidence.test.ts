import { expect, it } from 'vitest';
import { asEvidence } from '../../../src/domain/diagnosis/evidence.ts';

it.each([
  '> Authorization: Bearer §',
  "+ curl -H 'authorization: bearer §' https://lb.invalid/drain",
  'the server refused Bearer §',
  'Proxy-Authorization: Basic §',
  'sent Basic § and got 401',
  '{"Authorization":"Token §","accept":"*/*"}',
  'map[Authorization:[Negotiate §] Accept:[*/*]]',
  'Authorization: §',
  'Authorization: Digest §',
  'Authorization: AWS4-HMAC-SHA256 §',
  '> X-Api-Key: §',
  '> X-Vault-Token: §',
  '> PRIVATE-TOKEN: §',
  'GET https://lb.invalid/drain?node=w1&api_key=§&verbose',
  '+ export VAULT_TOKEN=§',
  'PGPASSWORD=§ psql',
  '{"access_token":§,"expires_in":60}',
  '+ lbctl --token § drain w1',
  'password: §',
  '+ export SECRET=§',
  'login failed with secret=§ user=ops',
  '{"secret":§,"id":1}',
  'DB_PASS=§ ./migrate',
  'MYSQL_PWD=§ mysql',
  'GET /login?user=ops&pass=§',
  "+ curl -d @- 'https://hooks.slack.com/services/§'",
  'POST https://discord.com/api/webhooks/§ failed',
  '+ curl -sS -u admin:§ https://lb.invalid',
])('a credential of no known shape goes, and the rest stays: %s', (line) => {
  const clean = line.replace('§', '[redacted]');
  expect(asEvidence(line.replace('§', 'aHVudGVyMg=='))).toBe(clean);
  expect(asEvidence(clean)).toBe(clean);
});

it.each([
  ['https://hooks.slack.com/services/T0/B0/XXXXXXXX', 'https://hooks.slack.com/services/[redacted]'],
  ['secret="hunter2"', 'secret=[redacted]'],
  ['SECRET=ab/cd', 'SECRET=[redacted]'],
  ['Bearer swordfish', 'Bearer [redacted]'],
  ['{"refresh_token": "two words"}', '{"refresh_token": [redacted]}'],
  ['< Set-Cookie: session=abc; Path=/', '< Set-Cookie: [redacted]'],
])('and so does %s', (line, clean) => {
  expect(asEvidence(line)).toBe(clean);
});

it.each([
  'Unable to authenticate the request err="invalid bearer token, token has expired"',
  'pull access denied: no basic auth credentials',
  'WWW-Authenticate: Bearer realm="https://auth.invalid/token"',
  'failed to fetch oauth token: unexpected status 401',
  'authorization: permission denied',
  '--authorization-mode=Node,RBAC --token-auth-file=/etc/tokens --enable-bootstrap-token-auth=true',
  'Unable to retrieve pull secret secret="shop/registry"',
  'MountVolume.SetUp failed for volume "certs" : secret "x" not found',
  'err="cannot sync secret=\\"shop/tls\\"" secret=kube-system/tls.v2',
  '{"name":"certs","secret":{"secretName":"tls"}}',
  'bypass=true PWD=/root',
  'Reached target Basic System.',
])('words about credentials stay: %s', (line) => {
  expect(asEvidence(line)).toBe(line);
});
