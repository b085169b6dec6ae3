import type { QosClass } from '../../domain/facts/cluster.ts';

export type Resources = Record<'requests' | 'limits', Record<string, string>>;

/** The smallest limits with which runc can start a container. */
const ENOUGH: Record<string, string> = { cpu: '50m', memory: '32Mi' };
const NONE = { cpu: '0', memory: '0' };

export const RESOURCES: Record<QosClass, Resources> = {
  // Explicit zeros, since a LimitRange fills in missing values, and a 0 does not affect the QoS class.
  BestEffort: { requests: NONE, limits: NONE },
  Burstable: { requests: { cpu: '1m', memory: '1Mi' }, limits: {} },
  Guaranteed: { requests: ENOUGH, limits: ENOUGH },
};

const BOUND = /(minimum|maximum) (\S+) usage per (?:Container|Pod) is (\d+(?:\.\d+)?\w*)/g;
const RATIO = /(\S+?) max limit to request ratio/g;

/** What a LimitRange has asked for in its refusal. Undefined for a refusal of any other kind. */
export function resourcesAskedFor(refusal: string, tried: Resources): Resources | undefined {
  const [requests, limits] = [{ ...tried.requests }, { ...tried.limits }];
  const ratios = [...refusal.replaceAll('[', ' ').matchAll(RATIO)];
  for (const [, name = ''] of ratios) requests[name] = limits[name] = ENOUGH[name] ?? '1Mi';
  if (ratios.length > 0) return { requests, limits };

  const bounds = [...refusal.matchAll(BOUND)];
  for (const [, bound, name = '', amount = ''] of bounds) {
    const isPinned = limits[name] !== undefined && limits[name] !== '0' && limits[name] === requests[name];
    if (bound === 'maximum' || isPinned) limits[name] = amount;
    else if (limits[name] === '0') Reflect.deleteProperty(limits, name);
    if (bound === 'minimum' || isPinned) requests[name] = amount;
    // With no request, Kubernetes would set the request to the limit.
    else requests[name] ??= '0';
  }
  return bounds.length > 0 ? { requests, limits } : undefined;
}
