import protobuf from 'protobufjs';
import { z } from 'zod';
import { grpcThroughSsh, grpcWithCurl, replyOf, type Reply } from '../grpc.ts';
import { withLongerRetry, type Outcome } from '../longer-retry.ts';
import { lacksCurl, type Remote } from '../remote.ts';
import { decoded, flag, text } from '../shapes.ts';

/** The few fields of etcd's API that belay reads or sends. */
const SCHEMA = `
syntax = "proto3";

message Header { int64 revision = 3; }

message Member { uint64 id = 1; string name = 2; repeated string peer_urls = 3; repeated string client_urls = 4; }
message MemberListRequest {}
message MemberListResponse { repeated Member members = 2; }

message StatusRequest {}
message StatusResponse {
  Header header = 1; string version = 2; int64 db_size = 3; uint64 leader = 4; repeated string errors = 8;
}

message MoveLeaderRequest { uint64 target_id = 1; }
message MoveLeaderResponse {}

message KeyValue { string key = 1; }
message RangeRequest {
  string key = 1; string range_end = 2; int64 limit = 3; bool keys_only = 8; int64 min_mod_revision = 10;
}
message RangeResponse { repeated KeyValue kvs = 2; bool more = 3; }
`;

/** Each method's request and response. Numbers of 64 bits are decimal text. */
export interface Methods {
  'Cluster/MemberList': [
    object,
    { members: { id: string; name: string; peerUrls: string[]; clientUrls: string[] }[] },
  ];
  'Maintenance/Status': [
    object,
    {
      header: { revision: string } | null;
      version: string;
      dbSize: string;
      leader: string;
      errors: string[];
    },
  ];
  'Maintenance/MoveLeader': [{ targetId: string }, object];
  'KV/Range': [
    { key: string; rangeEnd?: string; limit?: number; keysOnly?: boolean; minModRevision?: number },
    { kvs: { key: string }[]; more: boolean },
  ];
}

const { root } = protobuf.parse(SCHEMA);

export type Call<Method extends keyof Methods> = [
  endpoint: string,
  method: Method,
  request: Methods[Method][0],
];

/** Without `timeoutMs`, the request must be read-only: it is sent again after a timeout. */
export type CallEtcd = <Method extends keyof Methods>(
  call: Call<Method>,
  timeoutMs?: number,
) => Promise<Reply<Methods[Method][1]>>;

const ACCESS = z.object({ caFile: text, certFile: text, keyFile: text, hasCurl: flag });
const CREDENTIALS = z.object({ ca: decoded, cert: decoded, key: decoded }).partial();

export async function callEtcd<Method extends keyof Methods>(
  remote: Remote,
  call: Call<Method>,
  timeoutMs?: number,
): Promise<Reply<Methods[Method][1]>> {
  return (await etcdClient(remote))(call, timeoutMs);
}

/** Returns a client that calls any etcd member with this node's certificate. The node's curl calls, so that the key stays there. */
export async function etcdClient(remote: Remote): Promise<CallEtcd> {
  const { caFile, certFile, keyFile, hasCurl } = await remote.ask(['read_etcd_access'], ACCESS);
  const tls = hasCurl
    ? undefined
    : await remote.askForKey(['read_etcd_credentials'], CREDENTIALS, lacksCurl());
  const curlOptions = [
    ...(caFile ? ['--cacert', caFile] : []),
    ...(certFile ? ['--cert', certFile, '--key', keyFile] : []),
  ];

  return async ([endpoint, method, request], timeoutMs) => {
    // Validate the address: whoever adds a member chooses it, and it is passed to curl, which runs as root.
    if (!/^https?:\/\/[\w.:[\]-]+\/?$/.test(endpoint) || !URL.canParse(endpoint))
      return { error: 'its address is no URL' };
    const url = new URL(`/etcdserverpb.${method}`, endpoint);
    const [asked, answered] = [typeOf(method, 'Request'), typeOf(method, 'Response')];
    const message = asked.encode(asked.fromObject(request)).finish();
    const ask = (waitMs: number): Promise<Outcome<Reply<Buffer>>> =>
      hasCurl
        ? grpcWithCurl(remote, url, message, waitMs, curlOptions)
        : grpcThroughSsh(remote, { url, tls }, message, waitMs);
    const reply = replyOf(await (timeoutMs === undefined ? withLongerRetry(remote, ask) : ask(timeoutMs)));
    if (!reply.response) return reply;
    return {
      response: answered.toObject(answered.decode(reply.response), { defaults: true, longs: String }),
    };
  };
}

function typeOf(method: keyof Methods, side: 'Request' | 'Response'): protobuf.Type {
  return root.lookupType(method.replace(/^\w+\//, '') + side);
}
