import { z } from 'zod';
import type { EtcdMember } from '../../../domain/etcd/members.ts';
import { versionIn } from '../../../domain/version.ts';
import type { Remote } from '../remote.ts';
import { flag, lines } from '../shapes.ts';
import { etcdClient, type CallEtcd, type Methods } from './calls.ts';

type Listed = Methods['Cluster/MemberList'][1]['members'][number];

export async function askMembers(remote: Remote): Promise<EtcdMember[]> {
  const {
    own,
    seed: seeds,
    unknown,
  } = await remote.ask(
    ['etcd_addresses'],
    z.object({ own: lines, seed: lines, unknown: flag.default(false) }),
  );
  if (unknown) return [unlisted('this host, whose Docker gives no answer', true)];
  if (seeds.length === 0) return [];
  const call = await etcdClient(remote);
  for (const seed of seeds) {
    const { response } = await call([seed, 'Cluster/MemberList', {}]);
    if (response) return askEach(call, response.members, own);
  }
  return seeds.map((endpoint) => unlisted(endpoint, own.includes(endpoint)));
}

function unlisted(endpoint: string, isOwn: boolean): EtcdMember {
  return { id: '', name: endpoint, endpoint, peerUrls: [], healthy: false, isLeader: false, isOwn };
}

async function askEach(call: CallEtcd, listed: Listed[], own: string[]): Promise<EtcdMember[]> {
  const members = listed.map(({ id, name, peerUrls, clientUrls }) => {
    // Members often advertise a loopback address too, which would lead to this host's member instead.
    const remoteUrls = clientUrls.filter((url) => !/\/\/(127\.|localhost|\[::1\])/.test(url));
    const urls = remoteUrls.length > 0 ? remoteUrls : clientUrls;
    // A member that has never started has no client URL.
    const endpoint = urls[0] ?? peerUrls[0] ?? id;
    return { id, name, endpoint, peerUrls, isOwn: urls.some((url) => own.includes(url)) };
  });
  const [statuses, reads] = await Promise.all([
    Promise.all(members.map(({ endpoint }) => call([endpoint, 'Maintenance/Status', {}]))),
    // A read succeeds only if the member reaches a leader that has quorum.
    Promise.all(
      members.map(({ endpoint }) => call([endpoint, 'KV/Range', { key: 'health', keysOnly: true }])),
    ),
  ]);
  return members.map((member, index) => {
    const status = statuses[index]?.response;
    return {
      ...member,
      healthy: status?.errors.length === 0 && reads[index]?.response !== undefined,
      isLeader: status?.leader === member.id,
      version: status && versionIn(status.version),
      sizeBytes: status && Number(status.dbSize),
      errors: status?.errors,
      revision: status?.header ? Number(status.header.revision) : undefined,
    };
  });
}
