import { execFileSync } from 'node:child_process';

export interface Identity {
  cert: string;
  key: string;
}

/** A self-signed certificate, made afresh so that no private key is ever committed. */
export function selfSigned(name: string, altNames = 'IP:127.0.0.1'): Identity {
  const request = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 1 -keyout -';
  const subject = ['-subj', `/CN=${name}`, '-addext', `subjectAltName=${altNames}`];
  const pem = execFileSync('openssl', [...request.split(' '), ...subject], { stdio: 'pipe' }).toString();
  const start = pem.indexOf('-----BEGIN CERTIFICATE-----');
  return { key: pem.slice(0, start), cert: pem.slice(start) };
}

export function base64(text: string): string {
  return Buffer.from(text).toString('base64');
}
