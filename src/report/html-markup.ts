import { withCodeSpans } from './text.js';

/** Text that is HTML already. */
export class Markup {
  constructor(readonly text: string) {}
}

type Content = string | number | Markup | readonly Markup[];

/** A template that escapes each value put into it, unless that value is markup. */
export function markup(parts: TemplateStringsArray, ...values: Content[]): Markup {
  return new Markup(String.raw({ raw: parts }, ...values.map(render)));
}

/** A title, a note or a finding's message, in which backticks mark code. */
export function message(text: string): Markup {
  return new Markup(withCodeSpans(text, escape, (code) => `<code>${escape(code)}</code>`));
}

function render(value: Content): string {
  if (value instanceof Markup) return value.text;
  return typeof value === 'object' ? value.map(render).join('') : escape(String(value));
}

function escape(text: string): string {
  return text.replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}
