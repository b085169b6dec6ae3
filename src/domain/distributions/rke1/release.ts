/** RKE1 runs every component as a Docker container, so a version of it is a set of images. */
import type { Problem } from '../../proof/problem.ts';

export const CONTROL_PLANE_CONTAINERS = ['kube-apiserver', 'kube-controller-manager', 'kube-scheduler'];

/** This container never runs. The other containers take their entrypoint from its volume. */
export const SIDEKICK = 'service-sidekick';

/** Under their names in cluster.yml's `system_images`. */
export const IMAGE_KEYS = [
  'kubernetes',
  'etcd',
  'kubernetes_services_sidecar',
  'nginx_proxy',
  'pod_infra_container',
] as const;

export const IMAGE_NAME = /^\w[\w.:/@-]{0,400}$/;

export type ImageKey = (typeof IMAGE_KEYS)[number];

/** A container whose image is not named keeps the one that it has. */
export type RkeImages = Partial<Record<ImageKey, string>>;

export interface RkeRelease {
  /** Such as `v1.24.9-rancher1-1`. */
  version: string;
  images: RkeImages;
}

/** What cluster.yml says besides its nodes. */
export interface RkeSettings {
  systemImages: RkeImages;
  /** The default private registry, which RKE puts before its own images. */
  registry?: string;
  ignoresDockerVersion: boolean;
  enablesCriDockerd?: boolean;
}

/** The current state of one of RKE1's containers. */
export interface Container {
  name: string;
  image: string;
  /** Changes with every start. Undefined while it does not run. */
  instance?: string;
  /** Whether it runs, and passes its health check if it has one. */
  healthy: boolean;
  /** Its entrypoint is from a sidekick that has been replaced. */
  hasOldTools: boolean;
  /** Only the flags that the plan checks, since the rest may hold secrets. */
  flags: Partial<Record<JudgedFlag, string>>;
}

export const JUDGED_FLAGS = [
  'cloud-provider',
  'enable-admission-plugins',
  'pod-infra-container-image',
] as const;

export type JudgedFlag = (typeof JUDGED_FLAGS)[number];

const IMAGE_OF: Record<string, ImageKey | undefined> = {
  [SIDEKICK]: 'kubernetes_services_sidecar',
  'nginx-proxy': 'nginx_proxy',
  etcd: 'etcd',
};

export function imageFor(name: string, images: RkeImages): string | undefined {
  return images[IMAGE_OF[name] ?? 'kubernetes'];
}

/** The containers that must be replaced to run these images. */
export function outdated(containers: Container[], images: RkeImages): Container[] {
  const hasOtherImage = ({ name, image }: Container): boolean => (imageFor(name, images) ?? image) !== image;
  const getsNewTools = containers.some((each) => each.name === SIDEKICK && hasOtherImage(each));
  return containers.filter((container) => {
    const { name, hasOldTools, flags } = container;
    const pause = flags['pod-infra-container-image'];
    return (
      hasOtherImage(container) ||
      (IMAGE_OF[name] === undefined && (getsNewTools || hasOldTools)) ||
      (pause !== undefined && (images.pod_infra_container ?? pause) !== pause)
    );
  });
}

/** etcd is upgraded in separate visits. */
export function withoutEtcd(images: RkeImages): RkeImages {
  return { ...images, etcd: undefined };
}

/** Without `images`, checks only the containers' health. */
export function containersProblem(containers: Container[], images?: RkeImages): Problem | undefined {
  const unwell = containers.find(({ name, healthy }) => name !== SIDEKICK && !healthy);
  if (unwell) {
    const how = unwell.instance === undefined ? 'is not running' : 'fails its health check';
    return { message: `the container ${unwell.name} ${how}`, subject: unwell.name };
  }
  const [behind] = images ? outdated(containers, images) : [];
  return behind && { message: `the container ${behind.name} is not the new one` };
}
