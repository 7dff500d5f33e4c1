// The calls that add to a list of tools, prompts or resources, or change an entry of it.
import type { Model } from '../model.js';
import { contextSlotsOf, sdkValues } from '../sdk.js';
import { type ServerSite, anyHandlersOf, serversOf } from '../servers/servers.js';
import { type FunctionNode, calledName, receiverOf } from '../../analysis/syntax/syntax.js';
import { ts } from '../../analysis/syntax/typescript.js';

export type List = 'tools' | 'prompts' | 'resources';

export interface ListChange {
  call: ts.CallExpression;
  list: List;
  servers: ServerSite[];
  isRegistration: boolean;
}

const ENTRY = /^(?:McpServer\(\)\.(?:register)?|Registered)([Tt]ool|[Pp]rompt|[Rr]esource)(?:Template)?\(\)$/;

export function listChangesOf(model: Model): ListChange[] {
  return model.memo(listChangesOf, () => {
    const registrations = anyHandlersOf(model)
      .filter(({ isDispatcher }) => !isDispatcher)
      .map(({ registration, method, servers }) => ({
        call: registration,
        list: method.split('/')[0] as List,
        servers,
        isRegistration: true,
      }));
    const calls = model.callsNamed(/^(?:enable|disable|update|remove)$/).filter(ts.isCallExpression);
    const changes = calls.flatMap((call): ListChange[] => {
      const entries = receiverOf(call) ? sdkValues(model.flow, receiverOf(call)!, ENTRY) : [];
      if (!entries[0] || (calledName(call) === 'update' && changesOnlyCallback(call))) return [];
      const traced = serversOf(model).filter(({ site }) => entries.some((each) => each.site === site));
      const list = `${ENTRY.exec(entries[0].path)![1]!.toLowerCase()}s` as List;
      return [{ call, list, servers: traced.length > 0 ? traced : serversOf(model), isRegistration: false }];
    });
    return [...registrations, ...changes];
  });
}

function changesOnlyCallback({ arguments: [update] }: ts.CallExpression): boolean {
  return (
    update !== undefined &&
    ts.isObjectLiteralExpression(update) &&
    update.properties.every((each) => each.name?.getText() === 'callback')
  );
}

export function templateListers(model: Model): FunctionNode[] {
  return model.callsNamed(/^ResourceTemplate$/).flatMap((call) => contextSlotsOf(model.flow, call).map(({ fn }) => fn));
}
