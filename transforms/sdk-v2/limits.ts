// SDK 2 limits the size of a message where some versions of SDK 1 did not. There the limit is lifted.
import type { Flow } from '../../src/analysis/flow/flow.js';
import { indexOf } from '../../src/analysis/syntax/file-index.js';
import {
  type Invocation,
  calledName,
  isAccess,
  nameOf,
  propertyNamed,
  receiverOf,
  unwrap,
} from '../../src/analysis/syntax/syntax.js';
import { ts } from '../../src/analysis/syntax/typescript.js';
import { isSdk } from '../../src/model/sdk.js';
import type { Migration } from './migration.js';
import { LIMIT_NOTE } from './notes.js';
import { hasSdkBefore, specifiersOf } from './versions.js';

const HTTP_TRANSPORT = /^(?:WebStandard)?StreamableHTTPServerTransport$/;
const PARSES_BODIES =
  /\b(?:express|bodyParser|express_\d\.default)\.json\b|\bjson\(\s*[{)].*\)\)?;?$|createMcpExpressApp/m;

export function liftLimits(migration: Migration): void {
  const { model, flow, home, draft } = migration;
  const files = migration.files.filter(({ fileName }) => !model.sources.isTest(fileName));
  const calls = files.flatMap((file) => indexOf(file).calls);
  const made = (type: RegExp): ts.NewExpression[] =>
    calls.filter(ts.isNewExpression).filter(({ expression }) => isSdk(flow, expression, type));

  const clients = hasSdkBefore(model, home, '1.30.0') ? made(/^StdioClientTransport$/) : [];
  const expected = clients.length > 0 ? expectedOptions(migration, /^StdioClientTransport$/) : [];
  for (const site of clients) addOption(migration, site, 'maxBufferSize', 'Infinity');
  for (const options of expected) addEntry(migration, options, 'maxBufferSize', 'Infinity');

  // Before 1.25 the transport had a limit of 4 MB too.
  if (!hasSdkBefore(model, home, '1.30.1') || hasSdkBefore(model, home, '1.25.0')) return;
  const hasParser =
    files.some(({ text }) => PARSES_BODIES.test(text)) ||
    [...specifiersOf(model, home)].some((each) => /^(?:fastify|@nestjs|body-parser|koa-body|@koa\/body)/.test(each));
  const handOvers = calls.filter((call) => calledName(call) === 'handleRequest');
  if (!handOvers.some((call) => readsBody(flow, call, handOvers, hasParser))) return;
  const sites = made(HTTP_TRANSPORT);
  for (const site of sites) addOption(migration, site, 'maxRequestBodySize', 'Number.MAX_SAFE_INTEGER');
  if (sites.length > 0) draft.notes.push(LIMIT_NOTE);
}

/** The literal in a test's `expect(Transport).toHaveBeenCalledWith({ … })`, which must list every option. */
function expectedOptions({ files, flow }: Migration, type: RegExp): ts.ObjectLiteralExpression[] {
  const matchers = files
    .filter(({ text }) => text.includes('CalledWith'))
    .flatMap((file) => indexOf(file).calls)
    .filter((call) => /^to\w+Called\w*With$/.test(calledName(call) ?? ''));
  return matchers.flatMap((call) => {
    const [subject, options] = [receiverOf(call), call.arguments?.at(-1)];
    const isOfType = subject && ts.isCallExpression(subject) && isSdk(flow, subject.arguments[0], type);
    return isOfType && options && ts.isObjectLiteralExpression(options) ? [options] : [];
  });
}

/** Whether the transport may read a POST's body itself. Beside a call that hands one over, a bare call is for GET. */
function readsBody(flow: Flow, call: Invocation, all: Invocation[], hasParser: boolean): boolean {
  const bodyOf = ({ arguments: given }: Invocation): ts.Node | undefined =>
    given?.[2] ?? (given?.[1]?.getText().includes('parsedBody') ? given[1] : undefined);
  if (!isSdk(flow, receiverOf(call), /StreamableHTTPServerTransport\(\)$/)) return false;
  const body = bodyOf(call);
  if (body) return !hasParser && isAccess(unwrap(body)) && nameOf(unwrap(body)) === 'body';
  const route = ts.findAncestor(
    call,
    (each) => ts.isCallExpression(each) && /^(?:post|all)$/.test(calledName(each) ?? ''),
  );
  return route !== undefined || !all.some(bodyOf);
}

function addOption(migration: Migration, site: ts.NewExpression, key: string, value: string): void {
  const { draft } = migration;
  const [given] = site.arguments ?? [];
  const options = given && unwrap(given);
  const entry = `${key}: ${value}`;
  if (!given || !options) draft.replaceRange(site, site.expression.end, site.end, `({ ${entry} })`);
  else if (!ts.isObjectLiteralExpression(options)) draft.wrap(given, '{ ...', `, ${entry} }`);
  else addEntry(migration, options, key, value);
}

function addEntry({ draft }: Migration, options: ts.ObjectLiteralExpression, key: string, value: string): void {
  if (!propertyNamed(options, key)) draft.append(options, [`${key}: ${value}`]);
}
