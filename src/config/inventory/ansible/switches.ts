import { isTemplate, textOf } from '../values.ts';
import { evaluate, type VariablesOf } from './template.ts';

const LONE_VARIABLE = /^\{\{ *([A-Za-z_]\w*) *(?:\| *bool *)?\}\}$/;
const MAX_HOPS = 20;

/** Reads a host's variable as Ansible's filter `bool` does. A template that only Ansible can evaluate counts as off. */
export function isOn(name: string, host: string, variablesOf: VariablesOf, hops = 0): boolean {
  const value = variablesOf(host)?.(name)?.value;
  if (typeof value !== 'string' || !isTemplate(value)) return value === true || isTrue(textOf(value));
  // `evaluate` gives only text, so a template that names one variable, perhaps a boolean, is followed here.
  const other = LONE_VARIABLE.exec(value)?.[1];
  if (other !== undefined) return hops < MAX_HOPS && isOn(other, host, variablesOf, hops + 1);
  const result = evaluate(value, host, variablesOf);
  return result !== 'needs Ansible' && 'text' in result && isTrue(result.text);
}

function isTrue(text = ''): boolean {
  return /^(?:true|yes|on|1)$/i.test(text);
}
