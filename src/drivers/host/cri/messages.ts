import protobuf from 'protobufjs';

/** The few fields of CRI v1 that belay reads or sends. Protobuf skips all others. */
const SCHEMA = `
syntax = "proto3";

message VersionRequest {}
message VersionResponse { string runtime_name = 2; string runtime_version = 3; }

message StateValue { int32 state = 1; }
message ContainerFilter { StateValue state = 2; map<string, string> label_selector = 4; }
message Container { string id = 1; map<string, string> labels = 8; }
message ListContainersRequest { ContainerFilter filter = 1; }
message ListContainersResponse { repeated Container containers = 1; }

message ContainerStatusRequest { string container_id = 1; bool verbose = 2; }
message ContainerStatusResponse { map<string, string> info = 2; }

message ImageSpec { string image = 1; }
message Image { string id = 1; }
message ImageStatusRequest { ImageSpec image = 1; }
message ImageStatusResponse { Image image = 1; }
message PullImageRequest { ImageSpec image = 1; }
message PullImageResponse {}
`;

export const CONTAINER_RUNNING = 1;

type Labels = Record<string, string>;

/** Each method's request and response. */
export interface Methods {
  'RuntimeService/Version': [object, { runtimeName: string; runtimeVersion: string }];
  'RuntimeService/ListContainers': [
    { filter: { state?: { state: number }; labelSelector?: Labels } },
    { containers: { id: string; labels: Labels }[] },
  ];
  'RuntimeService/ContainerStatus': [{ containerId: string; verbose: boolean }, { info: Labels }];
  'ImageService/ImageStatus': [{ image: { image: string } }, { image: { id: string } | null }];
  'ImageService/PullImage': [{ image: { image: string } }, object];
}

const { root } = protobuf.parse(SCHEMA);

export function encodeRequest<Method extends keyof Methods>(
  method: Method,
  request: Methods[Method][0],
): Uint8Array {
  return typeOf(method, 'Request').encode(request).finish();
}

export function decodeResponse<Method extends keyof Methods>(
  method: Method,
  bytes: Uint8Array,
): Methods[Method][1] {
  const type = typeOf(method, 'Response');
  return type.toObject(type.decode(bytes), { defaults: true });
}

function typeOf(method: keyof Methods, side: 'Request' | 'Response'): protobuf.Type {
  return root.lookupType(`${method.split('/')[1]}${side}`);
}
