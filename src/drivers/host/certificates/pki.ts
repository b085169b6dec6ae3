import { z } from 'zod';
import type { Leaf, Profile } from '../../../domain/certificates/pki.ts';
import { pemOf } from '../../../domain/certificates/rotation.ts';
import type { Draft, Pki, RotationFiles } from '../../../domain/drivers/pki.ts';
import { BelayError } from '../../../domain/errors.ts';
import { certificatesIn, dependsOn } from '../../pem.ts';
import { runJob, safeId } from '../jobs/jobs.ts';
import { shownFiles } from '../preflight/files.ts';
import type { Remote } from '../remote.ts';
import { decoded, lines, text } from '../shapes.ts';
import { extensionsOf, flawIn, keyOf, keyOptions, subjectOption } from './profile.ts';
import { readPki } from './read-pki.ts';

const BLOCKS = { failsAs: 'blocked' } as const;
const CERTIFICATE = z.object({ certificate: decoded });
/** curl's statuses for a server that it cannot find or connect to, that closes the connection, or that is silent. */
const UNANSWERED = ['6', '7', '52', '124'];

export function pki(remote: Remote): Pki {
  return {
    read: () => readPki(remote),
    request(draft, leaf) {
      const profile = requireProfile(leaf);
      return remote.ask(
        [
          'request_certificate',
          ...folderOf(draft),
          leaf.path,
          subjectOption(profile),
          ...keyOptions(profile.key),
        ],
        z.object({ request: decoded, publicKey: decoded }),
        { ...BLOCKS, input: extensionsOf(profile) },
      );
    },
    async sign({ request }, leaf, { path }) {
      const profile = requireProfile(leaf);
      const { certificate } = await remote.ask(
        ['sign_request', path, subjectOption(profile), String(leaf.days), extensionsOf(profile)],
        CERTIFICATE,
        { ...BLOCKS, input: request },
      );
      return certificate;
    },
    async askExternally({ request }, name) {
      const { path, answer } = await remote.ask(
        ['ask_externally', name],
        z.object({ path: text, answer: shownFiles }),
        {
          ...BLOCKS,
          input: request,
        },
      );
      return { path, answer: answer[0]?.content };
    },
    async draftLeaf(draft, leaf, signed) {
      const { now } = await remote.ask(['tell_time'], z.object({ now: text }));
      const flaw = flawIn(signed, requireProfile(leaf), Number(now) * 1000);
      const chain = certificatesIn(signed.certificate);
      if (flaw !== undefined || !chain[0])
        throw new BelayError('blocked', `the new certificate for ${leaf.path} is unfit: ${flaw ?? ''}`, {
          id: 'certificate-unfit',
        });
      await remote.call(['draft_part', ...folderOf(draft), leaf.path, 'certificate'], {
        ...BLOCKS,
        input: chain.join(''),
      });
      return chain[0].fingerprint256;
    },
    async draftBundle(draft, { path, authorities }) {
      await remote.call(['draft_part', ...folderOf(draft), path, 'authorities'], {
        ...BLOCKS,
        input: pemOf(authorities),
      });
    },
    install: (job, draft, files, restarts) =>
      runJob(remote, job, ['install_certificates', ...folderOf(draft), files, ...restarts]),
    staleComponents: async () => (await remote.ask(['stale_components'], z.object({ stale: lines }))).stale,
    async tryKubeconfigs(paths) {
      if (paths.length === 0) return [];
      const { tried } = await remote.ask(
        ['try_kubeconfigs', ...paths],
        z.object({ tried: z.array(z.string()).length(paths.length) }),
      );
      return paths.flatMap((path, at) => {
        const [status = '', reason = ''] = tried[at]?.split(/\|(.*)/) ?? [];
        return status === '0' ? [] : { path, reason, isUnanswered: UNANSWERED.includes(status) };
      });
    },
    rotation: rotationFiles(remote),
  };
}

function rotationFiles(remote: Remote): RotationFiles {
  return {
    async create(caPath) {
      const { pem } = await remote.ask(['inspect_files', caPath], z.object({ pem: shownFiles }));
      const [old] = certificatesIn(pem[0]?.content ?? '');
      const key = (old && keyOf(old)) ?? { type: 'rsa', bits: 2048 };
      await remote.call(['create_rotation', caPath, ...keyOptions(key)], BLOCKS);
    },
    invite: async (upgradeId) =>
      (await remote.ask(['invite_rotation', safeId(upgradeId)], CERTIFICATE, BLOCKS)).certificate,
    seal: async (caPath, input) =>
      (await remote.ask(['seal_rotation', caPath], z.object({ sealed: decoded }), { ...BLOCKS, input }))
        .sealed,
    async open(upgradeId, caPath, input) {
      await remote.call(['open_rotation', safeId(upgradeId), caPath], { ...BLOCKS, input });
    },
    async draftSigner(draft, caPath, { side, isAlone }) {
      await remote.call(
        ['draft_signer', ...folderOf(draft), caPath, side, isAlone ? 'alone' : 'beside'],
        BLOCKS,
      );
    },
    async markTrusted(caPath, isTrusted) {
      await remote.call(['mark_trusted', caPath, isTrusted ? 'yes' : 'no'], BLOCKS);
    },
    async holders(previous, next) {
      const { kubeconfig } = await remote.ask(['find_kubeconfigs'], z.object({ kubeconfig: shownFiles }));
      return kubeconfig.flatMap(({ path, content }) => (dependsOn([content], previous, next) ? path : []));
    },
    async remove(caPath) {
      await remote.call(['remove_rotation', caPath], BLOCKS);
    },
  };
}

function folderOf({ upgradeId, name }: Draft): [string, string] {
  return [safeId(upgradeId), name];
}

function requireProfile({ path, profile }: Leaf): Profile {
  if (!profile) throw new Error(`${path} cannot be issued again`);
  return profile;
}
