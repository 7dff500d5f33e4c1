import { escapeRegExp, mapStrings } from './json.js';

type Values = Readonly<Record<string, string | undefined>>;

/** Values by the placeholder that stands for each. */
export type Secrets = ReadonlyMap<string, string>;

const PLACEHOLDER = /<(?:header|env) [^<>]+>/g;
const CONFIDENTIAL_NAME = /key|token|secret|passw|credential|auth(?!or)|authoriz|dsn/i;
// Shorter values turn up in ordinary text by chance.
const SHORTEST_SECRET = 4;
const SHORTEST_SETTING = 8;

export function headerSecrets(headers: Values, client?: string): [string, string][] {
  return Object.entries(headers).flatMap(([name, value = '']) => {
    const label = `${name.toLowerCase()}${client ? ` of ${client}` : ''}`;
    const token = /^(?:Bearer|Basic) (.+)/i.exec(value)?.[1] ?? '';
    const entries = [...spellings(`header ${label}`, value), ...spellings(`header ${label}, its token`, token)];
    return entries.filter(([, text]) => text.length >= SHORTEST_SECRET);
  });
}

/** A report hides only the `confidential` variables, so that the paths in a stack trace stay readable. */
export function environmentSecrets(env: Values, which: 'all' | 'confidential'): [string, string][] {
  return Object.entries(env).flatMap(([name, value = '']): [string, string][] => {
    const isSecret = CONFIDENTIAL_NAME.test(name)
      ? value.length >= SHORTEST_SECRET && !/^(true|false|none)$/i.test(value)
      : which === 'all' && value.length >= SHORTEST_SETTING;
    return isSecret ? spellings(`env ${name}`, value) : [];
  });
}

/** Tools often return JSON as text, where a key with line breaks or quotes is spelled differently. */
function spellings(label: string, value: string): [string, string][] {
  const escaped = JSON.stringify(value).slice(1, -1);
  const plain: [string, string] = [`<${label}>`, value];
  return escaped === value ? [plain] : [plain, [`<${label}, in JSON>`, escaped]];
}

/** Servers echo what they were given, so leaving our own options out of a file is not enough. */
export function conceal<T>(value: T, secrets: Secrets): T {
  if (secrets.size === 0) return value;
  const placeholders = new Map([...secrets].map(([placeholder, text]) => [text, placeholder]));
  const longestFirst = [...placeholders.keys()].sort((a, b) => b.length - a.length);
  const pattern = new RegExp(longestFirst.map(escapeRegExp).join('|'), 'g');
  return mapStrings(value, (text) => text.replace(pattern, (found) => placeholders.get(found) ?? found));
}

/** Puts today's values in a recording's placeholders, so that a renewed token is no difference. */
export function reveal<T>(value: T, secrets: Secrets): T {
  return mapStrings(value, (text) => text.replace(PLACEHOLDER, (found) => secrets.get(found) ?? found));
}

/** A placeholder that has no value today stands for any text. */
export function matchesRecorded(recorded: string, actual: string): boolean {
  const parts = recorded.split(PLACEHOLDER);
  if (parts.length === 1) return recorded === actual;
  return new RegExp(`^${parts.map(escapeRegExp).join('.+')}$`, 's').test(actual);
}
