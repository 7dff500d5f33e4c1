// Lets the project's own clients reach servers of both eras.
import { indexOf } from '../../src/analysis/syntax/file-index.js';
import { ts } from '../../src/analysis/syntax/typescript.js';
import { Draft } from '../../src/edit/draft.js';
import type { Model } from '../../src/model/model.js';
import { type PackageCode, filesMatching, packagesOf } from '../../src/model/package-code.js';
import { isSdk } from '../../src/model/sdk.js';
import { declaredRange } from '../../src/workspace/manifest.js';
import { CLIENT } from '../sdk-v2/symbols.js';
import type { Settings } from '../settings.js';
import { NOTHING, type Outcome, joinOutcomes } from '../transform.js';
import { CLIENT_CODE, CLIENT_CUT_OFF } from './rules.js';

const IMPORTS_CLIENT = /['"]@modelcontextprotocol\/(?:sdk\/(?:dist\/\w+\/)?)?client/;
const MOCKS_CLIENT = /[mM]ock(?:Module|\.module)?\(\s*(?:import\()?['"]@modelcontextprotocol\/client['"]/;

export function client(model: Model, settings: Settings): Outcome {
  if (!model.files.some(({ text }) => IMPORTS_CLIENT.test(text))) return NOTHING;
  return joinOutcomes(packagesOf(model).map((code) => negotiate(code, settings)));
}

function negotiate(code: PackageCode, { legacy }: Settings): Outcome {
  const { home } = code;
  const rejects2025 = legacy === 'reject';
  // A test's client has to change only if the server would refuse it.
  const all = clientClasses(code, rejects2025);
  const stuck = all.filter((node) => node.getSourceFile().text.includes('@modelcontextprotocol/sdk/client'));
  const reports = stuck.slice(0, 1).map((node) => (rejects2025 ? CLIENT_CUT_OFF : CLIENT_CODE).at(node, 'onSdk1'));
  const classes = all.filter((node) => !stuck.includes(node));
  const [first] = classes;
  if (!first || (stuck.length > 0 && !declaredRange(home.manifest, CLIENT))) return { drafts: [], reports };
  if (!rejects2025 && filesMatching(code, MOCKS_CLIENT).length > 0)
    return { drafts: [], reports: [...reports, CLIENT_CODE.at(first, 'mocked')] };

  const draft = new Draft(
    home.folder === '.' ? 'client' : `client:${home.folder}`,
    'Let clients reach servers of both eras',
    ['sdk-v2'],
  );
  for (const node of classes) draft.replace(node, draft.support(node, 'negotiating-client', 'NegotiatingClient'));
  draft.notes.push('A client opens with 2025-11-25 as before, and speaks 2026-07-28 to a server that refuses that.');
  draft.ifSkipped.push((rejects2025 ? CLIENT_CUT_OFF : CLIENT_CODE).at(first, 'skipped'));
  return { drafts: [draft], reports };
}

/** `Client` in each `new Client(…)` and `extends Client` that has not chosen its era, and may meet a 2026 server. */
function clientClasses({ model, home }: PackageCode, withTests: boolean): ts.Node[] {
  const flow = withTests ? model.flowWithTests : model.flow;
  const files = model.files.filter(
    ({ fileName }) =>
      model.tree.packageOf(fileName).folder === home.folder && (withTests || !model.sources.isTest(fileName)),
  );
  const hasChosen = (site: ts.NewExpression): boolean =>
    site.getText().includes('versionNegotiation') ||
    flow.members(site.arguments?.[1] ?? site, 'versionNegotiation').some(({ kind }) => kind === 'object');
  return files
    .filter(({ text }) => IMPORTS_CLIENT.test(text) && !staysIn2025(text))
    .map(indexOf)
    .flatMap(({ calls, classes }) => [
      ...calls
        .filter(ts.isNewExpression)
        .filter((site) => isSdk(flow, site.expression, /^Client$/) && !hasChosen(site)),
      ...classes
        .filter((node) => !node.getText().includes('versionNegotiation'))
        .flatMap((node) => node.heritageClauses?.[0]?.types[0] ?? [])
        .filter((base) => isSdk(flow, base.expression, /^Client$/)),
    ])
    .map(({ expression }) => expression);
}

/** A file whose only transports are those over which no server speaks 2026-07-28. */
function staysIn2025(text: string): boolean {
  const transports = text.match(/\b[A-Z]\w*Transport\b/g) ?? [];
  return (
    transports.length > 0 && transports.every((name) => /^(?:InMemory|SSEClient)Transport$|ServerTransport$/.test(name))
  );
}
